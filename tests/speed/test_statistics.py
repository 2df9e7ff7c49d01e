import numpy as np

from tests.helpers import result_of
from xaudit.reports.analysis import TABLES
from xaudit.reports.result import Result


def test_statistics_of_1000_samples_25_explainers_and_40_metrics(benchmark, note):
    random = np.random.default_rng(0)
    scores = random.normal(random.normal(size=(25, 40)), 1, (1000, 25, 40))
    scores[random.random(scores.shape) < 0.01] = np.nan
    roles = {f"e{n}": "method" for n in range(21)} | {"shape": "adversary", "one_hot": "adversary"}
    run = result_of(
        scores,
        roles | {"smooth_random": "control", "center": "control"},
        groups=np.arange(1000) // 2,
    ).run

    def all_tables():
        result = Result(run)
        return [getattr(result, name) for name in (*TABLES, "findings")]

    assert len(benchmark.pedantic(all_tables)[0]) == 25 * 40
    note(f"statistics of 1,000 × 25 × 40: {benchmark.stats['min']:.1f} s")
