import captum.attr
import pytest
import torch
from torch.testing import assert_close

from tests.helpers import Linear, cnn, images, maps_of


@pytest.mark.parametrize(("target", "sign"), [(1, 1), (0, -1)])
def test_closed_forms_on_a_linear_model_with_one_logit(target, sign):
    weight, inputs = torch.randn(3, 20, 26), images()
    model, terms = Linear(weight, bias=0.3), sign * (weight * inputs).sum(1)

    def maps(explainer):
        return maps_of(model, inputs, explainer, targets=target)

    assert_close(maps("saliency"), weight.abs().sum(0).expand(3, -1, -1))
    assert_close(maps("input_x_gradient"), terms)
    assert_close(maps("integrated_gradients"), terms)
    from_one = maps({"name": "integrated_gradients", "baseline": 1})
    assert_close(from_one, sign * (weight * (inputs - 1)).sum(1))


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("saliency", captum.attr.Saliency),
        ("input_x_gradient", captum.attr.InputXGradient),
        ("integrated_gradients", captum.attr.IntegratedGradients),
    ],
)
def test_the_folded_copy_agrees_with_captum_on_the_plain_model(name, peer):
    model, inputs, targets = cnn(), images(), torch.tensor([2, 0, 1])
    expected = peer(model).attribute(inputs.clone().requires_grad_(), target=targets).sum(1)
    assert_close(
        maps_of(model, inputs, name, targets=targets), expected.float(), atol=1e-4, rtol=1e-3
    )


def test_many_integration_steps_are_complete_and_chunked():
    model, inputs, calls = cnn(), images(1, 3, 224, 224), []
    model.register_forward_pre_hook(lambda _, given: calls.append(len(given[0])))
    maps = maps_of(model, inputs, {"name": "integrated_gradients", "steps": 200}, targets=0)
    assert max(calls) <= 8
    assert maps.sum() == pytest.approx((model(inputs) - model(0 * inputs))[0, 0].item(), rel=0.01)
