"""The works that plugins' docstrings and the methods paragraph cite, as (Author, year)."""

import re

CITATION = re.compile(r"\(([A-Z][^(),;=]+, \d{4})[);]")

REFERENCES = {
    "Agarwal et al., 2022": "Agarwal et al. (2022). OpenXAI: Towards a transparent evaluation of "
    "model explanations.",
    "Anderson, 2023": "Anderson (2023). Testing machine learning explanation methods.",
    "Alvarez-Melis and Jaakkola, 2018": "Alvarez-Melis and Jaakkola (2018). On the robustness of "
    "interpretability methods.",
    "Arras et al., 2022": "Arras, Osman and Samek (2022). CLEVR-XAI: A benchmark dataset for the "
    "ground truth evaluation of neural network explanations.",
    "Bhatt et al., 2020": "Bhatt, Weller and Moura (2020). Evaluating and aggregating "
    "feature-based model explanations.",
    "Chalasani et al., 2020": "Chalasani et al. (2020). Concise explanations of neural networks "
    "using adversarial training.",
    "Chattopadhay et al., 2018": "Chattopadhay et al. (2018). Grad-CAM++: Generalized "
    "gradient-based visual explanations for deep convolutional networks.",
    "Chowdhury et al., 2024": "Chowdhury, Prabhushankar, AlRegib and Deriche (2024). Are objective "
    "explanatory evaluation metrics trustworthy? An adversarial analysis.",
    "Cohen, 1995": "Cohen (1995). Fast effective rule induction.",
    "DeYoung et al., 2020": "DeYoung et al. (2020). ERASER: A benchmark to evaluate rationalized "
    "NLP models.",
    "Erion et al., 2021": "Erion et al. (2021). Improving performance of deep learning models with "
    "axiomatic attribution priors and expected gradients.",
    "Fisher et al., 2019": "Fisher, Rudin and Dominici (2019). All models are wrong, but many are "
    "useful.",
    "Goldstein et al., 2015": "Goldstein et al. (2015). Peeking inside the black box: Visualizing "
    "statistical learning with plots of individual conditional expectation.",
    "Hedström et al., 2023": "Hedström et al. (2023). The meta-evaluation problem in explainable "
    "AI: Identifying reliable estimators with MetaQuantus.",
    "Hesterberg, 2015": "Hesterberg (2015). What teachers should know about the bootstrap.",
    "Holm, 1979": "Holm (1979). A simple sequentially rejective multiple test procedure.",
    "Lundberg and Lee, 2017": "Lundberg and Lee (2017). A unified approach to interpreting model "
    "predictions.",
    "Lundberg et al., 2020": "Lundberg et al. (2020). From local explanations to global "
    "understanding with explainable AI for trees.",
    "Petsiuk et al., 2018": "Petsiuk, Das and Saenko (2018). RISE: Randomized input sampling for "
    "explanation of black-box models.",
    "Poppi et al., 2021": "Poppi et al. (2021). Revisiting the evaluation of class activation "
    "mapping for explainability: A novel metric and experimental analysis.",
    "Ribeiro et al., 2016": 'Ribeiro, Singh and Guestrin (2016). "Why should I trust you?": '
    "Explaining the predictions of any classifier.",
    "Samek et al., 2017": "Samek et al. (2017). Evaluating the visualization of what a deep neural "
    "network has learned.",
    "Selvaraju et al., 2017": "Selvaraju et al. (2017). Grad-CAM: Visual explanations from deep "
    "networks via gradient-based localization.",
    "Shrikumar et al., 2016": "Shrikumar et al. (2016). Not just a black box: Learning important "
    "features through propagating activation differences.",
    "Simonyan et al., 2014": "Simonyan, Vedaldi and Zisserman (2014). Deep inside convolutional "
    "networks: Visualising image classification models and saliency maps.",
    "Sundararajan et al., 2017": "Sundararajan, Taly and Yan (2017). Axiomatic attribution for "
    "deep networks.",
    "Tomsett et al., 2020": "Tomsett et al. (2020). Sanity checks for saliency metrics.",
    "Wang and Wang, 2024": "Wang and Wang (2024). Benchmarking deletion metrics with the "
    "principled explanations.",
    "Yeh et al., 2019": "Yeh et al. (2019). On the (in)fidelity and sensitivity of explanations.",
    "Zeiler and Fergus, 2014": "Zeiler and Fergus (2014). Visualizing and understanding "
    "convolutional networks.",
    "Zhang et al., 2018": "Zhang et al. (2018). Top-down neural attention by excitation backprop.",
}
