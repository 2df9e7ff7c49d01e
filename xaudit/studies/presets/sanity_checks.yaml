# The checks that reviewers ask for (Adebayo et al., 2018; Arun et al., 2021). Needs no download.
# For your own study, put in its dataset, and three models under the same labels.
seed: 0
datasets:
  - {name: phantoms, count: 48}
models:
  - &model {name: small_cnn, label: model, train: {name: phantoms, split: train, count: 1200}}
  - {<<: *model, label: retrained, seed: 1}
  - {<<: *model, label: other_architecture, pooling: true}
explainers:
  - saliency
  - smoothgrad
  - integrated_gradients
  - gradcam
  - guided_backprop
  - guided_gradcam
  - occlusion
  - output_noise
  - {name: anatomy_prior, region: lesion}
  - smooth_random
  - center
  - edges
metrics:
  - {name: mprt, stages: 10}
  - random_logit
  - {name: model_agreement, label: like_retrained, model: retrained}
  - {name: model_agreement, label: like_other_architecture, model: other_architecture}
  - {name: mask_iou, region: lesion}
  - {name: average_precision, region: lesion}
