import pytest

from tests.reports.runs import large_run
from xaudit.reports.analysis import TABLES


@pytest.mark.parametrize(("explainers", "metrics"), [(13, 5), (25, 40)])
def test_a_page_of_1000_samples_stays_under_25_mb_and_opens_within_3_seconds(
    benchmark, note, visit, tmp_path, explainers, metrics
):
    large_run(1000, explainers, metrics).write_page(path := tmp_path / "report.html")

    def open_it():
        page = visit(path)
        page.wait_for_selector("#standings td")
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        page.close()

    benchmark.pedantic(open_it, rounds=3)
    megabytes, seconds = path.stat().st_size / 1e6, benchmark.stats["median"]
    note(f"page of 1,000 × {explainers} × {metrics}: {megabytes:.1f} MB, opens in {seconds:.1f} s")
    assert megabytes < 25
    assert seconds < 3


@pytest.mark.parametrize(("explainers", "metrics"), [(13, 5), (25, 40)])
def test_writing_a_page_of_1000_samples(benchmark, note, tmp_path, explainers, metrics):
    result = large_run(1000, explainers, metrics)
    for name in *TABLES, "findings":  # a run makes these anyway
        getattr(result, name)
    benchmark.pedantic(result.write_page, [tmp_path / "report.html"])
    note(f"writing a page of 1,000 × {explainers} × {metrics}: {benchmark.stats['min']:.1f} s")
