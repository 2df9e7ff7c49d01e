import captum.attr as captum
import numpy as np
import pytest
from torch.testing import assert_close

from tests.helpers import TEXTS, WEIGHTS, cnn, images, maps_of, mood, shapley
from xaudit import evaluate, words
from xaudit.bench.modalities.image import Images


def test_feature_ablation_is_captums_on_the_same_superpixels():
    model, inputs = cnn(), images()
    segments = Images().segments(inputs, 50)[:, None]
    expected = captum.FeatureAblation(model).attribute(inputs, target=1, feature_mask=segments)
    assert_close(maps_of(model, inputs, "feature_ablation", targets=1), expected[:, 0])


@pytest.mark.parametrize(
    ("entry", "tolerance"),
    [({"name": "shapley_sampling", "permutations": 301}, 0.02), ({"name": "kernel_shap"}, 1e-4)],
)
def test_superpixels_get_captums_exact_shapley_values(entry, tolerance):
    model, inputs = cnn(), 3 * images(1)
    segments = Images().segments(inputs, 6)[:, None]
    expected = captum.ShapleyValues(model).attribute(inputs, target=1, feature_mask=segments)[:, 0]
    found = maps_of(model, inputs, entry | {"segments": 6, "output": "logit"}, targets=1)
    assert segments.max() >= 3
    assert_close(found, expected, atol=tolerance * float(expected.abs().max()), rtol=0)


def test_sampled_shapley_values_add_up_exactly_and_approach_the_true_ones():
    def value(rows):
        return rows[:, 0] * rows[:, 1] * rows[:, 2] + np.maximum(rows[:, 3], rows[:, 0])

    def worth(members):
        return [value(np.where(kept, row[0], background)).mean() for kept in members]

    row, background = np.split(np.random.default_rng(0).normal(size=(8, 4)), [1])
    options = {"background": background, "outputs": "value"}
    few, many = (
        maps_of(value, row, {"name": "shapley_sampling", "permutations": count}, **options)[0]
        for count in (1, 5000)
    )
    assert few.sum() == pytest.approx(value(row)[0] - value(background).mean(), abs=1e-6)
    np.testing.assert_allclose(many, shapley(worth, 4), atol=0.01)


@pytest.mark.parametrize("name", ["feature_ablation", "shapley_sampling"])
def test_each_word_of_a_sum_gets_its_weight(name):
    entry = {"name": name, "output": "logit"}
    result = evaluate(mood, TEXTS, explainers=[entry], metrics=["sparseness"], targets=1)
    for text, found in zip(TEXTS, result.attributions[name], strict=True):
        np.testing.assert_allclose(found, [WEIGHTS.get(w.text, 0) for w in words(text)], atol=1e-6)
