# XGBoost and an SVM on the shapes of 103 aneurysms, with the four views. Needs --data.
seed: 0
datasets:
  - name: table
    label: aneurisk
    path: data/aneurisk/Merged_Aneurysm.csv
    target: ruptureStatus
    group: patient_id
    holdout: 0.34
    # The case number, and the flow measures that only 8 cases have.
    drop: [
      case_id, sacMinPressure, sacMaxPressure, sacMeanPressure, sacMaxSpeed, sacMeanSpeed,
      sacMinTAWSS, sacMaxTAWSS, sacMeanTAWSS, sacMinOSI, sacMaxOSI, sacMeanOSI, minPressure,
      maxPressure, meanPressure, maxSpeed, meanSpeed, minTAWSS, maxTAWSS, meanTAWSS, minOSI,
      maxOSI, meanOSI,
    ]
models:
  - {name: xgboost, scaling: standard, folds: 4, search: {max_depth: [1, 3], n_estimators: [25, 100]}}
  - {name: svm, scaling: standard, folds: 4, search: {C: [0.3, 1, 10], gamma: [0.003, 0.03]}}
explainers:
  - model_reliance
  - ice
  - counterfactual
  - rules
  - tree_shap
  - kernel_shap
  - lime
  - occlusion
  - discrete_integrated_gradients
  - rise
  - shape
  - random
  - smooth_random
  - constant
  - position
metrics:
  - insertion
  - deletion
  - prediction_gap_important
  - prediction_gap_unimportant
  - stability_spearman
