"""Occlusion."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.errors import InputError
from xaudit.bench.parameters import BLANK_FILL, Count, Fill
from xaudit.bench.probes.responses import filled
from xaudit.bench.registry import explainer


def _windows_that_touch(case: Case, parameters: Mapping[str, Any]) -> None:
    window = parameters["window"] or case.modality.window(case.shape)
    if (parameters["stride"] or 0) > window:
        raise InputError(f"stride: above the window of {window}, it would leave features untested")


@explainer(needs=[_windows_that_touch])
def occlusion(
    case: Case, *, window: Count | None = None, stride: Count | None = None, fill: Fill = BLANK_FILL
) -> Tensor:
    """The logit's mean fall when a window over a feature is removed (Zeiler and Fergus, 2014).

    By default the window is a seventh of an image's side, and moves by half its size.
    """
    from captum.attr import Occlusion

    window = window or case.modality.window(case.shape)

    def logit(presence: Tensor, inputs: Tensor, blank: Tensor, targets: Tensor) -> Tensor:
        return case.model.target_logits(case.modality.blend(inputs, blank, presence), targets)

    # Captum slides its window over the features' presence, which suits any modality.
    return Occlusion(logit).attribute(
        torch.ones(len(case), *case.shape, device=case.inputs.device),
        sliding_window_shapes=tuple(min(window, side) for side in case.shape),
        strides=stride or max(1, window // 2),
        additional_forward_args=(case.inputs, filled(case, fill), case.targets),
        perturbations_per_eval=max(1, case.model.chunk // len(case)),
    )
