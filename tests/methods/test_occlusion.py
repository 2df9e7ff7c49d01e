import captum.attr
import pytest
import torch
from torch.testing import assert_close

import xaudit
from tests.helpers import Linear, cnn, images, maps_of


def test_a_window_takes_its_terms_out_of_a_linear_logit():
    weight, inputs = torch.randn(3, 20, 24), images(2, 3, 20, 24)
    maps = maps_of(
        Linear(weight), inputs, {"name": "occlusion", "window": 4, "stride": 4}, targets=1
    )
    per_window = (weight * inputs).view(2, 3, 5, 4, 6, 4).sum((1, 3, 5))
    assert_close(
        maps, per_window.repeat_interleave(4, 1).repeat_interleave(4, 2), atol=1e-3, rtol=0
    )


def test_it_agrees_with_captum_where_the_stride_does_not_divide_the_image():
    model, inputs = cnn(), images()
    expected = captum.attr.Occlusion(model).attribute(inputs, (3, 7, 7), (3, 4, 4), target=1)
    maps = maps_of(model, inputs, {"name": "occlusion", "window": 7, "stride": 4}, targets=1)
    assert_close(maps, expected[:, 0], atol=1e-5, rtol=1e-4)


def test_a_stride_that_would_skip_pixels_is_refused():
    with pytest.raises(xaudit.InputError, match="explainer 'occlusion': stride"):
        maps_of(cnn(), images(), {"name": "occlusion", "window": 3, "stride": 4})
