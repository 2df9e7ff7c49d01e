"""Small untrained members of the usual families, each for a number of channels and a size."""

import timm
import torch
import transformers as hf
from timm.models.densenet import DenseNet
from timm.models.vgg import VGG, ConvMlp
from torch import nn
from torchvision import models
from torchvision.models.convnext import CNBlockConfig
from torchvision.models.efficientnet import MBConvConfig
from torchvision.models.resnet import BasicBlock
from torchvision.models.vgg import make_layers

from tests.helpers import images

CLASSES = 3


def _torchvision_vgg(channels, size):
    with torch.device("meta"):  # its own classifier has a hundred million weights
        model = models.VGG(nn.Identity(), init_weights=False)
    model.features = make_layers([8, "M", 8, 8, "M", 16, "M"], batch_norm=True)
    model.classifier = nn.Sequential(
        nn.Linear(16 * 49, 16), nn.ReLU(True), nn.Dropout(), nn.Linear(16, CLASSES)
    )
    return model


def _timm_vgg(channels, size):
    model = VGG([8, "M", 16, "M"], CLASSES, channels)
    model.pre_logits, model.head.fc = ConvMlp(16, 16, 7), nn.Linear(16, CLASSES)
    return model


def _torchvision_efficientnet(channels, size):
    blocks = [MBConvConfig(2, 3, 2, 8, 8, 2), MBConvConfig(2, 3, 2, 8, 16, 1)]
    return models.EfficientNet(blocks, 0.1, num_classes=CLASSES)


def _timm(name, **settings):
    def make(channels, size):
        sized = {"img_size": size} if name.startswith(("vit", "swin")) else {}
        return timm.create_model(name, in_chans=channels, num_classes=CLASSES, **sized, **settings)

    return make


def _hugging_face(family, **settings):
    def make(channels, size):
        sized = {"image_size": size} if family in ("ViT", "Swin") else {}
        config = getattr(hf, f"{family}Config")(
            num_channels=channels, num_labels=CLASSES, **sized, **settings
        )
        return getattr(hf, f"{family}ForImageClassification")(config)

    return make


def _fixed(make, *settings, **more):
    return lambda channels, size: make(*settings, num_classes=CLASSES, **more)


_swin = {"embed_dim": 8, "depths": [2, 1, 1], "num_heads": [1, 2, 2]}
MAKERS = {
    "torchvision resnet": _fixed(models.ResNet, BasicBlock, [1, 1, 1, 1]),
    "torchvision vgg": _torchvision_vgg,
    "torchvision densenet": _fixed(models.DenseNet, 4, (2, 2), 8),
    "torchvision efficientnet": _torchvision_efficientnet,
    "torchvision convnext": _fixed(
        models.ConvNeXt, [CNBlockConfig(8, 16, 1), CNBlockConfig(16, None, 2)], layer_scale=0.5
    ),
    "torchvision vit": _fixed(models.VisionTransformer, 64, 16, 3, 2, 16, 32),
    "torchvision swin": _fixed(models.SwinTransformer, [4, 4], window_size=[2, 2], **_swin),
    "timm resnet": _timm("test_resnet"),
    "timm vgg": _timm_vgg,
    "timm densenet": lambda channels, size: DenseNet(4, (2, 2), CLASSES, channels),
    "timm efficientnet": _timm("test_efficientnet", channel_multiplier=0.5),
    "timm convnext": _timm("test_convnext", ls_init_value=0.5),
    "timm vit": _timm("vit_tiny_patch16_224", depth=3, embed_dim=24),
    "timm swin": _timm("swin_tiny_patch4_window7_224", window_size=2, **_swin),
    "hf resnet": _hugging_face("ResNet", embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1]),
    "hf convnext": _hugging_face(
        "ConvNext", num_stages=2, hidden_sizes=[8, 16], depths=[1, 2], layer_scale_init_value=0.5
    ),
    "hf vit": _hugging_face(
        "ViT", hidden_size=16, num_hidden_layers=3, num_attention_heads=2, intermediate_size=32
    ),
    "hf swin": _hugging_face("Swin", window_size=2, **_swin),
}


class Logits(nn.Module):
    """For the peers, which cannot read a Hugging Face output."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        return getattr(output := self.model(x), "logits", output)


@torch.no_grad()
def member(name):
    """A model whose every weight matters, and inputs as odd as its family allows."""
    channels = 3 if name.startswith("torchvision") else 1
    size = (64, 64) if name == "torchvision vit" else (64, 96)
    model = MAKERS[name](channels, size)
    for module in model.modules():
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=module.in_features**-0.5)
        elif isinstance(module, nn.BatchNorm2d):
            module.momentum = None
            module.weight.uniform_(0.5, 1)
            module.bias.normal_(0, 0.2)
    model.train()(images(4, channels, *size))
    return model.eval(), images(2, channels, *size)
