import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from safetensors.torch import save_file
from torchvision import transforms

import xaudit

IMAGENET = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])


@pytest.fixture
def project(project):
    project.config |= {"explainers": ["center"], "metrics": ["lung_focus"]}
    project.model.clear()
    return project


def assert_predicts_like(project, network, *steps):
    samples = xaudit.run(project.path).samples
    pictures = [Image.open(project.folder / "images" / name) for name in samples["sample"]]
    logits = network.eval()(
        torch.stack([transforms.Compose(steps)(picture) for picture in pictures])
    )
    np.testing.assert_allclose(
        samples["probability"], logits.softmax(1).amax(1).detach(), atol=1e-5
    )
    return samples


def test_size_resizes_the_whole_image(project):
    network = timm.create_model("resnet10t", num_classes=2)
    save_file(network.state_dict(), project.folder / "w.safetensors")
    project.model |= {
        "name": "timm",
        "arch": "resnet10t",
        "num_classes": 2,
        "checkpoint": "w.safetensors",
        "size": [48, 32],
    }
    assert_predicts_like(
        project, network, transforms.Resize((48, 32)), transforms.ToTensor(), IMAGENET
    )


def test_without_size_a_timm_model_brings_its_own_transform_and_masks_follow_its_crop(project):
    network = timm.create_model("resnet10t", num_classes=2)
    torch.save(network.state_dict(), project.folder / "w.pt")
    project.model |= {"name": "timm", "arch": "resnet10t", "num_classes": 2, "checkpoint": "w.pt"}
    own = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    samples = assert_predicts_like(project, network, own)
    side = 30 * network.pretrained_cfg["crop_pct"]
    assert samples["area of mask"][0] == pytest.approx(
        15 * (20 - (40 - side) / 2) / side**2, abs=0.01
    )


@pytest.mark.parametrize("prefix", ["", "module.", "model.backbone."])
def test_a_torchvision_model_takes_a_wrapped_checkpoint(project, prefix):
    network = torchvision.models.squeezenet1_1(num_classes=2)
    weights = {prefix + key: value for key, value in network.state_dict().items()}
    torch.save({"epoch": 3, "state_dict": weights}, project.folder / "w.ckpt")
    project.model |= {
        "name": "torchvision",
        "arch": "squeezenet1_1",
        "num_classes": 2,
        "checkpoint": "w.ckpt",
    }
    assert_predicts_like(
        project, network, torchvision.models.SqueezeNet1_1_Weights.DEFAULT.transforms()
    )


OWN = """
import torch
from torchvision import transforms

prepare = transforms.Compose([transforms.CenterCrop(20), transforms.ToTensor()])


def grey(width):
    torch.manual_seed(1)
    layers = torch.nn.Conv2d(1, width, 20), torch.nn.Flatten(), torch.nn.Linear(width, 2)
    return torch.nn.Sequential(*layers)
"""


def test_a_factory_with_its_own_transform_one_channel_and_class_order(project):
    (project.folder / "own.py").write_text(OWN)
    exec(OWN, own := {})
    project.model |= {
        "name": "python",
        "factory": "own.py:grey",
        "arguments": {"width": 5},
        "transform": "own:prepare",
        "classes": ["sick", "healthy"],
    }
    samples = assert_predicts_like(project, own["grey"](5), transforms.Grayscale(), own["prepare"])
    expected = {
        ("sick", "sick"): "TN",
        ("sick", "healthy"): "FP",
        ("healthy", "healthy"): "TP",
        ("healthy", "sick"): "FN",
    }
    assert list(samples["outcome"]) == [
        expected[row.label, row.prediction] for row in samples.itertuples()
    ]


def test_a_checkpoint_that_holds_code_is_refused(project):
    torch.save(torch.nn.Linear(2, 2), project.folder / "whole.pt")
    project.model |= {"name": "python", "factory": "factories:cnn", "checkpoint": "whole.pt"}
    with pytest.raises(xaudit.InputError, match=r"whole.pt: it is not a file of plain weights"):
        xaudit.run(project.path)


def test_images_of_several_sizes_need_a_size(project):
    Image.new("RGB", (80, 60)).save(project.folder / "images/sick/5.png")
    project.model |= {"name": "python", "factory": "factories:cnn"}
    with pytest.raises(xaudit.InputError, match=r"5.png.*another size"):
        xaudit.run(project.path)


def test_size_reaches_a_transformer_with_a_fixed_input(project):
    project.model |= {"name": "timm", "arch": "test_vit", "pretrained": False, "size": [32, 48]}
    project.config["explainers"] = ["gradcam"]
    assert xaudit.run(project.path, keep_maps=True).attributions["gradcam"].shape == (6, 32, 48)
