# For `xaudit train`: the pneumonia study's ResNet-18, and its search of augmentations. Needs --data.
seed: 0
train:
  name: image_folder
  root: data/chest_xray/train
  # The number after "person" is reused between the bacterial and the viral series.
  patients: &patient 'person\d+_[a-z]+|(NORMAL2-)?IM-\d+'
test: {name: image_folder, root: data/chest_xray/test, patients: *patient}
model: {name: timm, arch: resnet18.tv_in1k, size: 224}
augmentations:
  baseline: {jitter: 0.1, flip: true}
  strong: {jitter: 0.3, crop: [0.08, 1], flip: true}
  mild: {jitter: 0.2, crop: [0.5, 1], flip: true}
folds: 5
epochs: 30
patience: 7
learning_rate: 0.0001
oversample: true
