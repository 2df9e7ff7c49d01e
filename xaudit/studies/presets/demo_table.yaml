# A made-up table with known attributions, under XGBoost and a neural network. Needs no download.
seed: 0
datasets:
  - {name: synthetic_table, limit: 100}
models: [xgboost, mlp]
explainers:
  - tree_shap
  - {name: kernel_shap, samples: 512}
  - lime
  - occlusion
  - discrete_integrated_gradients
  - integrated_gradients
  - {name: rise, masks: 1000}
  - model_reliance
  - ice
  - counterfactual
  - rules
  - {name: shape, masks: 1000}
  - random
  - smooth_random
  - constant
  - position
metrics:
  - insertion
  - deletion
  - prediction_gap_important
  - sign_agreement
  - {name: stability_spearman, neighbors: 1}
by: [colour]
