"""Captum's and Quantus's own objects in `evaluate`, against those libraries called directly."""

import copy
import sys

import captum.attr as captum
import numpy as np
import pytest
import torch
from torch import nn

import xaudit
from tests.helpers import cnn, images, maps_of, scores_of


def relu_net(outputs=3):
    layers = nn.Conv2d(3, 4, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(2), nn.Flatten()
    return nn.Sequential(*layers, nn.Linear(16, outputs)).eval()


def negated(model):
    other = copy.deepcopy(model)
    for weight in other[-1].parameters():
        weight.data.neg_()
    return other


def for_lrp(model):
    model[3].rule = captum._utils.lrp_rules.EpsilonRule()
    return captum.LRP(model)


METHODS = [
    (captum.IntegratedGradients, {"n_steps": 5, "baselines": torch.ones(1, 3, 20, 26)}),
    (captum.DeepLift, {}),
    (captum.GuidedBackprop, {}),
    (for_lrp, {}),
    (lambda model: captum.GuidedGradCam(model, model[1]), {}),
    (lambda model: captum.LayerGradCam(model, model[1]), {"relu_attributions": True}),
    (lambda model: captum.Saliency(model.forward), {"abs": False}),
    (lambda model: captum.InputXGradient(lambda x: 2 * model(x)), {}),
    (lambda model: captum.InputXGradient(nn.Sequential(model, nn.Tanh())), {}),
    (lambda model: captum.NoiseTunnel(captum.Saliency(model)), {"stdevs": 0.0, "abs": False}),
    (captum.Occlusion, {"sliding_window_shapes": (3, 10, 13), "strides": (3, 10, 13)}),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("make", "keywords"), METHODS)
@pytest.mark.parametrize("outputs", [3, 1])
def test_captums_object_gives_its_own_maps_and_class_0_of_one_logit_explains_minus_z(
    make, keywords, outputs
):
    model, inputs = relu_net(outputs), images(2)
    found = maps_of(model, inputs, {"name": make(model), "label": "it", **keywords}, targets=[0, 1])
    for row, own in enumerate([negated(model) if outputs == 1 else model, model]):
        direct = make(own).attribute(inputs[[row]], target=row % outputs, **keywords).sum(1, True)
        direct = captum.LayerAttribution.interpolate(direct, (20, 26), "bilinear")
        torch.testing.assert_close(found[row], direct[0, 0].detach(), atol=1e-6, rtol=1e-3)


def test_a_sampling_method_repeats_in_any_batch_and_leaves_the_caller_alone():
    model, inputs = cnn().train(), images(3)
    entry = {"name": captum.GradientShap(model), "stdevs": 0.1}
    entry["baselines"] = images(4)
    weights, states = (
        copy.deepcopy(model.state_dict()),
        (np.random.get_state(), torch.get_rng_state()),
    )
    together = maps_of(model, inputs, entry, batch_size=3)
    assert torch.equal(together[1:2], maps_of(model, inputs[1:2], entry))
    assert not torch.equal(together, maps_of(model, inputs, entry, seed=1))
    np.testing.assert_equal(np.random.get_state(), states[0])
    assert torch.equal(torch.get_rng_state(), states[1])
    torch.testing.assert_close(model.state_dict(), weights, atol=0, rtol=0)
    assert model.training
    assert all(each.grad is None for each in model.parameters())


def test_captums_object_follows_randomised_weights():
    model, inputs = cnn(), images(2)
    ours = scores_of(model, inputs, "saliency", "mprt")
    assert (ours < 0.9).all()
    for forward in model, lambda x: model(x):
        np.testing.assert_allclose(
            scores_of(model, inputs, {"name": captum.Saliency(forward)}, "mprt"), ours, atol=1e-3
        )


def test_captums_object_is_cached_by_its_layer_and_keywords():
    model, inputs = cnn(), images(2)

    def run(layer, **keywords):
        entry = {"name": captum.LayerGradCam(model, model[layer]), **keywords}
        result = xaudit.evaluate(
            model, inputs, explainers=[entry], metrics=["sparseness"], model_id="m"
        )
        return result.manifest.model_rows

    run(0)
    assert [run(0), run(3), run(0, relu_attributions=True)] == [0, 2, 2]


def test_captums_object_explains_a_table():
    model, rows = nn.Sequential(nn.Linear(4, 1)), torch.randn(6, 4)
    found = maps_of(model, rows, captum.InputXGradient(model), targets=0)
    torch.testing.assert_close(found, -rows * model[0].weight.detach())


def test_another_model_or_keyword_is_refused():
    model = cnn()
    for entry, message in [
        (captum.Saliency(cnn()), "holds another model"),
        ({"name": captum.IntegratedGradients(model), "steps": 3}, "Did you mean 'n_steps'"),
        (captum.Saliency, "pass an instance"),
    ]:
        with pytest.raises(xaudit.InputError, match=message):
            maps_of(model, images(), entry)


@pytest.fixture(scope="module")
def quantus():
    return pytest.importorskip("quantus", exc_type=ImportError)


def captum_saliency(model, inputs, targets, **_):
    found = captum.Saliency(model).attribute(
        torch.tensor(inputs).float(), target=torch.tensor(targets)
    )
    return found.sum(1, keepdim=True).numpy()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("name", "settings", "family", "higher"),
    [
        ("Sparseness", {"return_aggregate": True}, "complexity", True),
        ("PixelFlipping", {"features_in_step": 64}, "faithfulness", False),
        ("RelevanceRankAccuracy", {}, "localisation", True),
        ("Continuity", {"nr_steps": 4}, "stability", False),
        ("RandomLogit", {"num_classes": 3}, "randomisation", False),
        ("MPRT", {}, "randomisation", False),
    ],
)
def test_quantuss_object_gives_its_own_scores(quantus, name, settings, family, higher):
    model, inputs, masks = cnn(), images(2, 3, 16, 16), torch.rand(2, 16, 16) < 0.3
    metric = getattr(quantus, name)(**settings, disable_warnings=True)
    result = xaudit.evaluate(
        model,
        inputs,
        explainers=["saliency"],
        metrics=[metric],
        masks=masks,
        targets=1,
        batch_size=2,
    )
    record = result.manifest.pairings[0].metrics[name]
    assert (record.family, record.higher_is_better, result.failures) == (family, higher, [])
    assert metric.all_evaluation_scores == []
    for row in range(2):
        x, y = inputs[[row]].numpy(), np.array([1])
        given = {"a_batch": captum_saliency(model, x, y), "s_batch": masks[[row], None].numpy()}
        direct = metric(model=model, x_batch=x, y_batch=y, explain_func=captum_saliency, **given)
        if name == "MPRT":
            direct = [scores for layer, scores in direct.items() if layer != "original"]
        assert result.scores["score"][row] == pytest.approx(np.mean(direct), abs=1e-3)


def test_quantus_is_given_a_sigmoid_for_one_logit(quantus):
    model, inputs = cnn(1), images(1, 3, 16, 16)
    metric = quantus.PixelFlipping(
        features_in_step=256, perturb_baseline=0.0, disable_warnings=True
    )
    curve = metric(
        model=model,
        x_batch=inputs.numpy(),
        y_batch=np.array([0]),
        a_batch=inputs[:, :1].numpy(),
        softmax=False,
    )
    mean = float(torch.tensor(np.array(curve)).sigmoid().mean())
    found = [scores_of(model, inputs, inputs[:, 0], metric, targets=each)[0] for each in (0, 1)]
    assert found == pytest.approx([1 - mean, mean], abs=1e-6)


def test_quantuss_draws_repeat_in_any_batch_and_its_settings_are_in_the_key(quantus):
    model, inputs, state = cnn(), images(3), np.random.get_state()
    metric = quantus.MaxSensitivity(nr_samples=2, disable_warnings=True)
    together = scores_of(model, inputs, "saliency", metric, batch_size=3, model_id="m")
    np.testing.assert_allclose(scores_of(model, inputs[2:], "saliency", metric), together[2:], 1e-4)
    np.testing.assert_equal(np.random.get_state(), state)
    options = {"explainers": ["saliency"], "metrics": [metric], "model_id": "m"}
    assert xaudit.evaluate(model, inputs, **options).manifest.model_rows == 0
    metric.nr_samples = 3
    assert xaudit.evaluate(model, inputs, **options).manifest.model_rows > 0


def test_what_quantus_cannot_score_gets_a_note(quantus):
    metrics = [
        quantus.MaxSensitivity(),
        quantus.Consistency(),
        quantus.PointingGame(),
        quantus.Sparseness(),
    ]
    flat, empty = torch.ones(1, 20, 26), torch.zeros(1, 20, 26)
    result = xaudit.evaluate(
        cnn(), images(1), attributions={"flat": flat}, metrics=metrics, masks=empty
    )
    expected = [
        "needs an explainer",
        "rest of the batch",
        "mask is empty",
        "flat or wholly negative",
    ]
    assert all(part in note for part, note in zip(expected, result.scores["note"], strict=True))


def test_quantus_is_not_imported_unasked(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("quantus")]:
        monkeypatch.delitem(sys.modules, name)
    maps_of(model := cnn(), images(1), captum.Saliency(model))
    assert "quantus" not in sys.modules


def test_quantus_leaves_a_last_softmax_alone(quantus):
    model, inputs = cnn(channels=1), images(2, 1, 8, 8)
    entry = {"name": quantus.PixelFlipping(16, disable_warnings=True)}
    squashing = torch.nn.Sequential(model, torch.nn.Softmax(1))
    plain, squashed = (scores_of(each, inputs, "edges", entry) for each in (model, squashing))
    assert list(squashed) == pytest.approx(list(plain))
