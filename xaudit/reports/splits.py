"""Cutting a run into parts: by predicted class, by outcome, or by a manifest's subgroup."""

from collections.abc import Iterable, Sequence

import pandas as pd

from xaudit.bench.errors import InputError, unknown
from xaudit.bench.run_folder import Run


def check_splits(columns: Iterable[str], samples: Sequence[pd.DataFrame]) -> None:
    known = [
        name
        for table in samples
        for name, values in table.drop(columns="sample").items()
        if values.notna().any() and not pd.api.types.is_float_dtype(values)
    ]
    for column in columns:
        if column not in known:
            raise InputError(f"by: {unknown('column', column, known)}")


def split(run: Run, column: str) -> dict[str, Run]:
    """A run for each value of a column of its samples."""
    check_splits([column], [run.samples])
    return {str(value): run.only(samples) for value, samples in run.samples.groupby(column)}
