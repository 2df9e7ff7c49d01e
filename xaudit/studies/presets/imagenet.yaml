# The SHAPE paper's grid on ImageNet, with the controls and the pointing game. Needs --data.
seed: 0
datasets:
  - name: image_folder
    label: imagenet
    root: data/imagenet_val/images
    manifest: data/imagenet_val/boxes.csv
    limit: 1000
models:  # torchvision's V1 weights: newer ones give other probabilities
  - {name: timm, label: resnet50, arch: resnet50.tv_in1k, size: 224}
  - {name: timm, label: resnet101, arch: resnet101.tv_in1k, size: 224}
  - {name: timm, label: vgg16, arch: vgg16.tv_in1k, size: 224}
explainers:
  - gradcam
  - gradcam_pp
  - {name: rise, masks: 4000}
  - {name: rise_centered, masks: 4000}
  - {name: shape, masks: 4000}
  - random
  - smooth_random
  - constant
  - center
  - edges
metrics:
  - {name: insertion, label: insertion_blank, steps: 100, fill: zero}
  - {name: insertion, label: insertion_blur, steps: 100, fill: blur}
  - {name: deletion, steps: 100}
  - pointing_game
