import numpy as np
import pytest

from tests.helpers import result_of


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_failing_on_hard_samples_raises_the_mean_but_never_the_rank(higher_is_better):
    sign = 1 if higher_is_better else -1
    for seed in range(30):
        random = np.random.default_rng(seed)
        difficulty = random.normal(size=(40, 1, 1))
        scores = random.normal(0, 0.1, (40, 5, 1)) - difficulty
        before = result_of(sign * scores, metrics={"m": higher_is_better}).leaderboard.set_index(
            "explainer"
        )
        scores[difficulty.ravel() > 0, 0] = np.nan
        after = result_of(sign * scores, metrics={"m": higher_is_better}).leaderboard.set_index(
            "explainer"
        )
        assert sign * after.loc["e0", "mean"] == (sign * after["mean"]).max()
        assert after.loc["e0", "rank"] >= before.loc["e0", "rank"]
        assert after.loc["e0", "n_undefined"] == (difficulty > 0).sum()


def test_no_pattern_of_missing_scores_wins_a_comparison_for_the_worse_explainer():
    random = np.random.default_rng(0)
    for _ in range(50):
        rival = random.uniform(0.5, 0.8, 40)
        is_hard = random.random(40) < random.uniform(0.3, 0.7)
        worse = np.where(
            is_hard, 0.1, rival + 0.1
        )  # a little ahead on some, far behind on the rest
        worse[is_hard & (random.random(40) < random.uniform(0.5, 1.2))] = np.nan
        result = result_of(np.stack([worse, rival], axis=1)[..., None], bounds=(0, 1))
        assert result.pairwise["better"][0] != "e0"


def test_samples_undefined_for_all_are_dropped_and_an_explainer_without_scores_has_no_rank():
    scores = np.array([[1, 2, np.nan], [3, 6, np.nan], [np.nan] * 3])[..., None]
    board = result_of(scores).leaderboard
    assert list(board["explainer"]) == ["e1", "e0", "e2"]
    np.testing.assert_array_equal(
        board[["mean", "n", "n_undefined"]], [[4, 2, 1], [2, 2, 1], [np.nan, 0, 3]]
    )
    assert board["rank"].isna().tolist() == [False, False, True]


def test_the_gain_is_over_smooth_random_and_positive_when_better():
    scores = np.random.default_rng(0).normal([[0.2], [0.5]], 0.01, (20, 2, 1))
    roles = {"good": "method", "smooth_random": "control"}
    best = result_of(scores, roles, {"deletion": False}).leaderboard.iloc[0]
    assert 0.29 < best["gain_low"] < best["gain"] < best["gain_high"] < 0.32
