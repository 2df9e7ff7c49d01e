"""The regression gate: a run's scores against a baseline's, sample by sample."""

from os import PathLike
from pathlib import Path

from xaudit.reports.gate.baseline import read_baseline, write_baseline
from xaudit.reports.gate.comparison import TOLERANCE, compare
from xaudit.reports.gate.report import Check
from xaudit.reports.result import Result, load

__all__ = ["assert_unchanged", "check", "write_baseline"]


def check(
    run: Result | str | PathLike[str],
    baseline: str | PathLike[str],
    *,
    tolerance: float = TOLERANCE,
    retrained: bool = False,
) -> Check:
    """Compare a result or a run folder with a baseline.

    Any score that moves past `tolerance` fails. With `retrained`, only a method's mean that is
    significantly worse, by more than `tolerance`, does.
    """
    result = run if isinstance(run, Result) else load(run)
    return compare(result, read_baseline(Path(baseline)), tolerance, retrained)


def assert_unchanged(
    run: Result | str | PathLike[str],
    baseline: str | PathLike[str],
    *,
    tolerance: float = TOLERANCE,
    retrained: bool = False,
) -> None:
    """`check` as an assertion, for pytest."""
    __tracebackhide__ = True
    found = check(run, baseline, tolerance=tolerance, retrained=retrained)
    if not found.passed:
        raise AssertionError(found.text)
