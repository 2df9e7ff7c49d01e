"""Each benchmark times xaudit and, where there is one, its fastest peer on the same work."""

import time

import pytest

LINES = []


@pytest.fixture
def beside(benchmark, request):
    def race(ours, peer, rounds=3):
        """The peer's best time over ours."""
        peer()
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            peer()
            times.append(time.perf_counter() - start)
        benchmark.pedantic(ours, rounds=rounds, warmup_rounds=1)
        best = benchmark.stats["min"]
        LINES.append(
            f"{request.node.name:58}{best:8.3f} s, peer {min(times):7.3f} s{min(times) / best:7.1f}×"
        )
        return min(times) / best

    return race


@pytest.fixture
def note():
    return LINES.append


def pytest_terminal_summary(terminalreporter):
    for line in LINES:
        terminalreporter.write_line(line)
