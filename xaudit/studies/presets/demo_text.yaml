# Made-up remarks in three languages, under a BiLSTM trained on the spot. Needs no download.
seed: 0
datasets:
  - {name: synthetic_text, limit: 90}
models:
  - {name: bilstm, epochs: 5, dimensions: 32, states: 32, learning_rate: 0.01}
explainers:
  - gradient_shap
  - integrated_gradients
  - input_x_gradient
  - occlusion
  - {name: lime, samples: 500}
  - {name: kernel_shap, samples: 500}
  - {name: rise, masks: 500}
  - {name: shape, masks: 500}
  - word_prior
  - random
  - smooth_random
  - constant
  - position
metrics:
  - insertion
  - deletion
  - comprehensiveness
  - average_precision
  - {name: stability_spearman, neighbors: 1}
