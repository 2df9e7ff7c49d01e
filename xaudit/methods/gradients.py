"""Explainers built on the gradient at the input."""

from torch import Tensor

from xaudit.bench import needs
from xaudit.bench.case import Case
from xaudit.bench.parameters import BLANK_FILL, Count, Fill
from xaudit.bench.probes.gradients import input_gradient
from xaudit.bench.probes.responses import filled
from xaudit.bench.registry import explainer


@explainer(needs=[needs.gradients])
def saliency(case: Case) -> Tensor:
    """The magnitude of the gradient (Simonyan et al., 2014)."""
    return case.modality.per_feature(input_gradient(case).abs())


@explainer(needs=[needs.gradients])
def input_x_gradient(case: Case) -> Tensor:
    """The input times the gradient (Shrikumar et al., 2016)."""
    return case.modality.per_feature(case.inputs * input_gradient(case))


@explainer(needs=[needs.gradients])
def integrated_gradients(
    case: Case, *, steps: Count = 50, baseline: Fill | float = BLANK_FILL
) -> Tensor:
    """The gradient integrated from a baseline to the input (Sundararajan et al., 2017)."""
    from captum.attr import IntegratedGradients

    attribution = IntegratedGradients(case.model.logits).attribute(
        case.inputs,
        filled(case, baseline) if isinstance(baseline, str) else baseline,
        case.targets,
        n_steps=steps,
        internal_batch_size=case.model.chunk,
    )
    return case.modality.per_feature(attribution)
