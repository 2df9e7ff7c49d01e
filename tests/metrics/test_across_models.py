import numpy as np
import pytest
from scipy.stats import spearmanr

import xaudit

MORE = """

def seeded(seed):
    torch.manual_seed(seed)
    return Net()


def first():
    return seeded(1)


def second():
    return seeded(2)


def reversed_first():
    return nn.Sequential(first(), Flip())


def function(seed):
    network = seeded(seed)
    return lambda x: network(x)


class Flip(nn.Module):
    def forward(self, x):
        return x.flip(1)


def corner(image):
    return torch.tensor(list(image.convert("L").resize((48, 48)).crop((0, 0, 24, 24)).tobytes())
        ).view(1, 24, 24).expand(3, -1, -1) / 255
"""


@pytest.fixture
def config(project):
    with (project.folder / "factories.py").open("a") as file:
        file.write(MORE)
    del project.dataset["masks"]
    project.config |= {
        "explainers": ["saliency"],
        "metrics": ["model_agreement"],
        "explain": "sick",
    }

    def with_models(**models):
        project.config["models"] = [project.model | m | {"label": k} for k, m in models.items()]
        return project.path

    return with_models


FIRST, SECOND = {"factory": "factories:first"}, {"factory": "factories:second"}


def test_it_is_the_rank_correlation_of_the_two_models_maps(config):
    a, b = (
        xaudit.run(config(m=m), keep_maps=True).attributions["saliency"] for m in (FIRST, SECOND)
    )
    expected = [spearmanr(x.ravel(), y.ravel())[0] for x, y in zip(a, b, strict=True)]
    scores = xaudit.run(config(a=FIRST, b=SECOND)).scores["score"]
    np.testing.assert_allclose(scores, expected * 2, atol=1e-5)
    # The other model has changed under the same label.
    np.testing.assert_allclose(xaudit.run(config(a=FIRST, b=FIRST)).scores["score"], 1)


def test_classes_are_matched_by_name(config):
    other = {"factory": "factories:reversed_first", "classes": ["sick", "healthy"]}
    np.testing.assert_allclose(xaudit.run(config(a=FIRST, b=other)).scores["score"], 1)


def test_maps_of_another_size_are_resampled(config, project):
    project.config["explainers"] = ["center"]
    assert (xaudit.run(config(a=FIRST, b=SECOND | {"size": 48})).scores["score"] > 0.99).all()


def test_another_crop_is_undefined(config):
    other = SECOND | {"transform": "factories:corner", "size": None}
    assert xaudit.run(config(a=FIRST, b=other)).scores["note"].str.contains("another crop").all()


def test_a_model_is_not_compared_with_itself(config, project):
    project.config["metrics"] = [{"name": "model_agreement", "model": "b"}]
    scores = xaudit.run(config(a=FIRST, b=SECOND)).scores
    assert (scores["score"].notna() == (scores["model"] == "a")).all()


def test_a_changed_predict_function_is_never_served_stale(config):
    for seed, is_alike in (2, False), (1, True):
        other = {"factory": "factories:function", "arguments": {"seed": seed}}
        scores = xaudit.run(config(a=FIRST, b=other)).scores["score"]
        assert np.allclose(scores, 1) == is_alike
