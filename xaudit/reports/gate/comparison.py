"""What differs between a run and its baseline, and whether that fails."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from xaudit.bench.errors import InputError
from xaudit.reports.board import Board
from xaudit.reports.gate.baseline import CELL, ROUNDING, Baseline, keyed, settings_of
from xaudit.reports.gate.report import Check
from xaudit.reports.result import Result
from xaudit.reports.statistics import ALPHA, holm, jackknife

TOLERANCE = 0.002
_SAMPLE = [*CELL, "key"]


def compare(result: Result, baseline: Baseline, tolerance: float, retrained: bool) -> Check:
    if not 0 <= tolerance < np.inf:
        raise InputError(f"tolerance: it must be a number from 0, not {tolerance}")
    now, then = settings_of(result.manifest), baseline.settings
    scores, expected = keyed(result.scores), baseline.scores
    if retrained and now["explain"] == then.get("explain") and "predicted" in now["explain"]:
        expected = _with_new_targets(expected, scores)
    both = expected.merge(scores, "left", on=[*_SAMPLE, "target"], indicator=True)
    both["present"], both["known"] = both["_merge"] == "both", _among(both, scores, _SAMPLE)
    boards = {tuple(each.board.name.values()): each.board for each in result.analyses}
    parts = dict(list(both.groupby(CELL, sort=False)))
    problems = {cell: list(_absent(part)) for cell, part in parts.items()}
    allowed = {
        k: tolerance * _unit(part["expected"], boards.get(k[:2])) for k, part in parts.items()
    }
    if retrained:
        changes = _worsenings(parts, boards, allowed)
    else:
        changes = ((k, text) for k, part in parts.items() for text in _moves(part, allowed[k]))
    for cell, text in changes:
        problems[cell].append(text)

    rows = [
        (*k, p["expected"].mean(), p["score"].mean(), "; ".join(problems[k]))
        for k, p in parts.items()
    ]
    pairs = ((k, then[k], now.get(k, "absent")) for k in then if k in now or " × " in k)
    differences = [f"{key}: {old} → {new}" for key, old, new in pairs if old != new]
    rule = "are missing or significantly worse" if retrained else f"differ by more than {tolerance}"
    cells = pd.DataFrame(rows, columns=[*CELL, "before", "after", "problem"])
    return Check(cells, result.failures, differences, rule)


def _among(rows: pd.DataFrame, others: pd.DataFrame, on: list[str]) -> np.ndarray:
    return pd.MultiIndex.from_frame(rows[on]).isin(pd.MultiIndex.from_frame(others[on]))


def _with_new_targets(expected: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A new model may predict, and so explain, another class, or one that is explained anyway."""
    on = [*_SAMPLE, "target"]
    moved = ~_among(expected, scores, on) & _among(expected, scores, _SAMPLE)
    new = scores.loc[~_among(scores, expected, on), on].drop_duplicates(_SAMPLE)
    return pd.concat([expected[~moved], expected[moved].drop(columns="target").merge(new)])


def _unit(expected: pd.Series, board: Board | None) -> float:
    """What the tolerance is a share of. A model of a value has its scores in that value's units."""
    size = float(np.nan_to_num(expected.abs().mean()))
    if board and board.record.outputs == "value":
        return float(np.nan_to_num(expected.std())) + size / 100
    return max(1, size)


def _absent(part: pd.DataFrame) -> Iterator[str]:
    for what, hit in (
        ("are missing", ~part["known"]),
        ("explain another class", part["known"] & ~part["present"]),
    ):
        if hit.any():
            yield f"{hit.sum()} of {len(part)} scores {what}"


def _moves(part: pd.DataFrame, tolerance: float) -> Iterator[str]:
    change, had, has = (
        part["score"] - part["expected"],
        part["expected"].notna(),
        part["score"].notna(),
    )
    for what, hit in ("undefined", had & ~has & part["present"]), ("defined", has & ~had):
        if hit.any():
            yield f"{hit.sum()} of {len(part)} scores became {what}"
    # The baseline's own rounding must not fail a tolerance of zero.
    if (moved := change.abs() > tolerance + ROUNDING * part["expected"].abs() + 1e-12).any():
        worst = part.loc[change.abs().idxmax()]
        yield (
            f"{moved.sum()} of {len(part)} scores moved, most on sample {_name(worst['sample'])} "
            f"({worst['expected']:.5g} to {worst['score']:.5g}), the mean by {change.mean():+.5g}"
        )


def _worsenings(
    parts: dict[tuple[str, ...], pd.DataFrame],
    boards: dict[tuple[str, ...], Board],
    allowed: dict[tuple[str, ...], float],
) -> Iterator[tuple[tuple[str, ...], str]]:
    """One-sided paired tests over patients, Holm-corrected, of the methods' cells."""
    tested = {}
    for cell, part in parts.items():
        board, part = boards.get(cell[:2]), part[part["present"] & part["expected"].notna()]
        if len(part) and part["score"].isna().all():
            yield cell, f"all {len(part)} scores became undefined"
            continue
        if board is None or part.empty or board.explainers[cell[2]].role != "method":
            continue
        sign = board.sign(cell[3])
        before, after = sign * part["expected"], sign * part["score"]
        # A score that became undefined counts as the worst that the metric can give.
        after = after.fillna(min(board.contests[cell[3]].floor, before.min()))
        patients = pd.Series(board.groups, board.samples.index.get_level_values("sample"))
        groups = patients[~patients.index.duplicated()].loc[part["sample"]].to_numpy()
        tested[cell] = jackknife((before - after).to_numpy()[:, None], groups)
    one_sided = [each.p_value()[0] / 2 if each.mean[0] > 0 else 1.0 for each in tested.values()]
    for (cell, loss), p in zip(tested.items(), holm(np.array(one_sided)), strict=True):
        if loss.mean[0] > allowed[cell] and not p >= ALPHA:
            evidence = "on too few patients to test" if np.isnan(p) else f"p = {p:.2g}"
            yield cell, f"the mean is worse by {loss.mean[0]:.5g} ({evidence})"


def _name(sample: object) -> object:
    """A row's number has become a float if another's is missing."""
    return int(sample) if isinstance(sample, float) else sample
