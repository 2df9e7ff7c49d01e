import numpy as np
import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from xaudit.bench.maths import median, spearman, stable_order


@given(
    st.lists(
        st.tuples(st.integers(0, 4), st.integers(0, 4), st.booleans()), min_size=4, max_size=30
    )
)
def test_spearman_over_a_part_with_ties_is_scipys(rows):
    first, second, within = torch.tensor(rows).T
    within = within.bool()
    assume(len(first[within].unique()) > 1 and len(second[within].unique()) > 1)
    expected = spearmanr(first[within], second[within]).statistic
    assert spearman(
        first[None].float(), second[None].float(), within[None]
    ).item() == pytest.approx(expected)


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=12))
def test_the_median_is_numpys(values):
    assert median(torch.tensor([values]).double()).item() == np.median(values)


@given(
    st.lists(st.floats(width=32, allow_nan=False) | st.sampled_from([0.0, -0.0, 1.0]), min_size=1)
)
def test_the_packed_sort_is_a_stable_argsort(values):
    assert (
        stable_order(torch.tensor([values]))[0].tolist()
        == np.argsort(values, kind="stable").tolist()
    )
