# Drawn chest phantoms and a small CNN trained on the spot. Needs no download.
seed: 0
datasets:
  - {name: phantoms, count: 48}
models:
  - {name: small_cnn, train: {name: phantoms, split: train, count: 1200}}
explainers:
  - gradcam
  - integrated_gradients
  - occlusion
  - {name: rise, masks: 1000}
  - {name: shape, masks: 1000}
  - {name: game_optimizer, cells: 6, budget: 600}
  - anatomy_prior
  - one_hot
  - random
  - smooth_random
  - constant
  - center
  - edges
metrics:
  - {name: insertion, steps: 25, fill: zero}  # a blurred lesion is still plain to see
  - {name: deletion, steps: 25}
  - lung_focus
  - {name: stability_spearman, neighbors: 1}
  - sparseness
audit: [validity, setting_sensitivity, meta_consistency]
