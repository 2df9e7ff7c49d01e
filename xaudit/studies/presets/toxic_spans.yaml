# A BiLSTM on toxic comments whose offending words people marked. Needs --data.
seed: 0
datasets:
  - {name: text, label: toxic_spans, path: data/toxic_spans/tsd_test.csv, rationale: spans, limit: 300}
models:
  - name: bilstm
    epochs: 2
    train:  # every comment above is toxic, so the model learns from tweets
      name: text
      path: data/davidson/labeled_data.csv
      text: tweet
      target: class
      relabel: {0: toxic, 1: toxic, 2: harmless}
explain: toxic
explainers:
  - {name: gradient_shap, samples: 50}
  - {name: integrated_gradients, steps: 20}
  - input_x_gradient
  - occlusion
  - {name: lime, samples: 500}
  - {name: kernel_shap, samples: 500}
  - {name: rise, masks: 500}
  - {name: rise_centered, masks: 500}
  - {name: shape, masks: 500}
  - word_prior
  - random
  - smooth_random
  - constant
  - position
metrics:
  - {name: insertion, steps: 20}
  - {name: deletion, steps: 20}
  - comprehensiveness
  - sufficiency
  - token_f1
  - average_precision
  - {name: stability_spearman, neighbors: 1}
