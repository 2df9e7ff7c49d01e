"""What differs between a run and its baseline, and whether that fails."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from xaudit.reports.board import Board
from xaudit.reports.gate.baseline import CELL, Baseline, keyed, settings_of
from xaudit.reports.markdown import escaped, markdown_table
from xaudit.reports.result import Result
from xaudit.reports.statistics import ALPHA, holm, jackknife

TOLERANCE = 0.002


@dataclass(frozen=True)
class Check:
    cells: pd.DataFrame  # CELL, the means `before` and `after`, and its `problem` or ""
    failures: list[str]  # the run's own
    differences: list[str]  # between the manifests
    rule: str

    @property
    def passed(self) -> bool:
        return not (self.failures or self.cells["problem"].any())

    @property
    def headline(self) -> str:
        failed = int((self.cells["problem"] != "").sum())
        verdict = "Passed" if self.passed else "Failed"
        return f"{verdict}: {failed} of {len(self.cells)} cells {self.rule}."

    @property
    def text(self) -> str:
        problems = [
            f"{each.dataset} × {each.model}, {each.metric} of {each.explainer}: {each.problem}"
            for each in self.cells.itertuples()
            if each.problem
        ]
        differences = [f"  {each}" for each in self.differences]
        heading = "The manifests differ:" if differences else "The manifests agree."
        return "\n".join([self.headline, *self.failures, *problems, heading, *differences])

    @property
    def markdown(self) -> str:
        failed = self.cells[self.cells["problem"] != ""]
        listed = [f"- {escaped(each)}" for each in self.differences] or ["Nothing."]
        sections = [
            f"# xaudit check\n\n{self.headline}",
            *map(escaped, self.failures),
            *[markdown_table(failed)] * bool(len(failed)),
            "## What differs in the manifests",
            "\n".join(listed),
        ]
        return "\n\n".join(sections) + "\n"

    @property
    def junit(self) -> str:
        cases = [
            (f"{each.dataset}.{each.model}", f"{each.metric} of {each.explainer}", each.problem)
            for each in self.cells.itertuples()
        ]
        cases.append(("run", "no cell raised an exception", "; ".join(self.failures)))
        counts = {"tests": str(len(cases)), "failures": str(sum(bool(case[2]) for case in cases))}
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(root, "testsuite", name="xaudit check", attrib=counts)
        for group, name, problem in (map(_printable, case) for case in cases):
            case = ElementTree.SubElement(suite, "testcase", classname=group, name=name)
            if problem:
                ElementTree.SubElement(case, "failure", message=problem).text = problem
        ElementTree.SubElement(suite, "system-out").text = "\n".join(
            map(_printable, self.differences)
        )
        ElementTree.indent(root)
        return ElementTree.tostring(root, encoding="unicode") + "\n"


def compare(result: Result, baseline: Baseline, tolerance: float, retrained: bool) -> Check:
    scores, expected, on = keyed(result.scores), baseline.scores, [*CELL, "key", "target"]
    if retrained:  # a new model may predict, and so explain, another class
        single = [~each.duplicated([*CELL, "key"], keep=False) for each in (scores, expected)]
        scores, expected = (
            each.assign(target=each["target"].mask(alone, -1))
            for each, alone in zip((scores, expected), single, strict=True)
        )
    both = expected.merge(scores, "left", on=on, indicator=True)
    both["present"] = both["_merge"] == "both"
    # The sample is there, but under another target.
    both["known"] = pd.MultiIndex.from_frame(both[on[:-1]]).isin(
        pd.MultiIndex.from_frame(scores[on[:-1]])
    )
    parts = dict(list(both.groupby(CELL, sort=False)))
    problems = {cell: list(_absent(part)) for cell, part in parts.items()}
    if retrained:
        boards = {tuple(each.board.name.values()): each.board for each in result.analyses}
        changes = _worsenings(parts, boards, tolerance)
    else:
        changes = ((cell, text) for cell, part in parts.items() for text in _moves(part, tolerance))
    for cell, text in changes:
        problems[cell].append(text)

    rows = [
        (*k, p["expected"].mean(), p["score"].mean(), "; ".join(problems[k]))
        for k, p in parts.items()
    ]
    now, then = settings_of(result.manifest), baseline.settings
    differences = [f"{k}: {then[k]} → {now[k]}" for k in then if k in now and now[k] != then[k]]
    rule = "are missing or significantly worse" if retrained else f"differ by more than {tolerance}"
    cells = pd.DataFrame(rows, columns=[*CELL, "before", "after", "problem"])
    return Check(cells, result.failures, differences, rule)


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
    if (moved := change.abs() > tolerance + 6e-6).any():
        worst = part.loc[change.abs().idxmax()]
        yield (
            f"{moved.sum()} of {len(part)} scores moved, most on sample {_name(worst['sample'])} "
            f"({worst['expected']:.4f} to {worst['score']:.4f}), the mean by {change.mean():+.4f}"
        )


def _worsenings(
    parts: dict[tuple[str, ...], pd.DataFrame],
    boards: dict[tuple[str, ...], Board],
    tolerance: float,
) -> Iterator[tuple[tuple[str, ...], str]]:
    """One-sided paired tests over patients, Holm-corrected, of the methods' cells."""
    tested = {}
    for cell, part in parts.items():
        board, part = boards.get(cell[:2]), part[part["present"] & part["expected"].notna()]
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
        if loss.mean[0] > tolerance and not p >= ALPHA:
            evidence = "on too few patients to test" if np.isnan(p) else f"p = {p:.2g}"
            yield cell, f"the mean is worse by {loss.mean[0]:.4f} ({evidence})"


def _name(sample: object) -> object:
    """A row's number has become a float if another's is missing."""
    return int(sample) if isinstance(sample, float) else sample


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)
