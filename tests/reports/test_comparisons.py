import numpy as np
import pytest
from scipy import stats

from tests.helpers import result_of


def test_explainers_that_differ_on_one_metric_seldom_give_a_false_disagreement():
    random, runs, false = np.random.default_rng(0), 1000, 0
    for _ in range(runs):
        scores = random.normal(size=(30, 10, 10)) + random.normal(size=(30, 1, 10))
        scores[:, :, 0] += 3 * np.arange(10)
        false += not result_of(scores).disagreements.empty
    print(f"false disagreements in {false} of {runs} runs")
    assert false / runs <= 0.05


def test_a_planted_disagreement_is_found_whichever_way_a_metric_points():
    random, runs, found = np.random.default_rng(0), 40, 0
    metrics = {f"m{number}": number != 1 for number in range(10)}
    for _ in range(runs):
        scores = random.normal(size=(60, 10, 10))
        scores[:, 2, :2] += 0.6  # better on m0, and worse on m1, where lower is better
        scores[:, 5, :2] -= 0.6
        rows = result_of(scores, metrics=metrics).disagreements
        found += ["e2", "e5", "m0", "m1"] in rows[
            ["first", "second", "metric_a", "metric_b"]
        ].to_numpy().tolist()
    print(f"found in {found} of {runs} runs")
    assert found >= 0.9 * runs


def test_pairwise_is_a_paired_test_of_methods_in_the_metrics_own_units():
    scores = np.random.default_rng(0).normal([[0], [1], [9]], 1, (25, 3, 1))
    roles = {"a": "method", "b": "method", "random": "control"}
    (row,) = result_of(scores, roles, {"deletion": False}).pairwise.itertuples()
    peer = stats.ttest_rel(scores[:, 0, 0], scores[:, 1, 0])
    assert (row.first, row.second, row.better) == ("a", "b", "a")
    np.testing.assert_allclose(
        [row.p, row.ci_low, row.ci_high], [peer.pvalue, *peer.confidence_interval()]
    )


def test_agreement_is_the_mean_spearman_across_explainers():
    scores = np.random.default_rng(0).normal(np.arange(6)[:, None], 2, (40, 6, 2))
    (row,) = result_of(scores, metrics={"up": True, "down": False}).agreement.itertuples()
    each = [-stats.spearmanr(*sample.T).statistic for sample in scores]
    assert row.correlation == pytest.approx(np.mean(each))
    assert (row.ci_low, row.ci_high) == pytest.approx(
        tuple(stats.ttest_1samp(each, 0).confidence_interval())
    )
    assert row.leaderboard_correlation == pytest.approx(
        -stats.spearmanr(*scores.mean(0).T).statistic
    )


def test_copies_of_one_patients_images_add_no_certainty():
    scores = np.random.default_rng(0).normal(size=(12, 2, 1))
    once = result_of(scores)
    copied = result_of(scores.repeat(5, axis=0), groups=np.arange(12).repeat(5))
    assert copied.pairwise["p"][0] == pytest.approx(once.pairwise["p"][0])
    np.testing.assert_allclose(copied.leaderboard["ci_low"], once.leaderboard["ci_low"])
