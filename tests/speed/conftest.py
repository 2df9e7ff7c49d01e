"""Each benchmark times xaudit and, where there is one, its fastest peer on the same work."""

import gc
import time

import pytest

LINES = []


@pytest.fixture
def beside(benchmark, request):
    def race(ours, peer, rounds=3):
        peer()
        gc.collect()  # or a full collection may fall on either side
        times = []
        for _ in range(rounds):
            start = time.perf_counter()
            peer()
            times.append(time.perf_counter() - start)
        benchmark.pedantic(ours, rounds=rounds, warmup_rounds=1)
        best, peers_best = benchmark.stats["min"], min(times)
        timings = f"{best:7.3f} s, peer {peers_best:7.3f} s"
        LINES.append(f"{request.node.name:48}{timings}{peers_best / best:6.1f}×")

    return race


@pytest.fixture
def note():
    return LINES.append


def pytest_terminal_summary(terminalreporter):
    for line in LINES:
        terminalreporter.write_line(line)
