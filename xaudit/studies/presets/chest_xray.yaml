# The pneumonia ResNet-18 on children's chest X-rays with lung masks. Needs --data.
seed: 0
datasets:
  - name: image_folder
    label: chest_xray
    root: data/chest_xray/test
    masks: {lung: data/lung_masks/test}
    # The number after "person" is reused between the bacterial and the viral series.
    patients: 'person\d+_[a-z]+|(NORMAL2-)?IM-\d+'
    limit: 64
models:
  - name: timm
    label: resnet18
    arch: resnet18
    num_classes: 1
    checkpoint: models/pneumonia_resnet18.safetensors
    size: 224
explainers:
  - gradcam
  - gradcam_pp
  - {name: rise, masks: 1000}
  - {name: rise_centered, masks: 1000}
  - saliency
  - input_x_gradient
  - {name: integrated_gradients, steps: 16}
  - {name: occlusion, window: 32, stride: 32}
  - {name: shape, masks: 1000}
  - anatomy_prior
  - random
  - smooth_random
  - constant
  - center
  - edges
metrics:
  - {name: insertion, steps: 20}
  - {name: deletion, steps: 20}
  - lung_focus
  - relevance_mass
  - {name: stability_spearman, neighbors: 1}
by: [prediction]
