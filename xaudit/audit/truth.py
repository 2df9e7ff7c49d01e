"""How close each map comes to the true attribution, where that is known."""

import torch
from torch import Tensor

from xaudit.bench.case import Case, Explanation, probe, stored_probe
from xaudit.bench.cells import Cell
from xaudit.bench.errors import Undefined
from xaudit.bench.maths import spearman
from xaudit.bench.parameters import Schema
from xaudit.bench.plugins import Metric
from xaudit.bench.probes.gradients import input_gradient


def truth_cells(cells: list[Cell], example: Case) -> list[Cell]:
    if "truth" not in example.given and not example.model.survey.differentiable:
        return []
    explainers = {cell.explainer.label: cell.explainer for cell in cells}
    return [Cell(explainer, CLOSENESS, experiment="validity") for explainer in explainers.values()]


def closeness(case: Case, explanation: Explanation) -> Tensor:
    """The rank correlation of the map with the truth."""
    truth = case.read("truth") if "truth" in case.given else _linear_truth(case)
    return spearman(explanation.values.flatten(1), truth.flatten(1))


CLOSENESS = Metric(
    name="truth",
    label="truth",
    function=closeness,
    schema=Schema,
    family="faithfulness",
    higher_is_better=True,
    reads=("truth",),
    undefined="the map or the truth is flat",
)


@probe
def _linear_truth(case: Case) -> Tensor:
    """Each feature's term in the target's logit."""
    if not _is_linear(case).all():
        raise Undefined("the model is not linear")
    return case.modality.per_feature(case.inputs * input_gradient(case))


@stored_probe
def _is_linear(case: Case) -> Tensor:
    """Whether the gradient is the same at the input and at a far random point."""
    noise = case.random.uniform("far point", *case.inputs.shape[1:]) - 0.5
    far = case.derive("far point", 4 * noise - case.inputs)
    here, there = (input_gradient(each).flatten(1) for each in (case, far))
    return torch.isclose(here, there, rtol=1e-4, atol=1e-9).all(1)
