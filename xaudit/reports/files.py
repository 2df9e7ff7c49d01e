"""Putting users' text into CSV cells and file names, where it must stay text."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"^(?=[=+\-@\t\r])")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """A cell that a spreadsheet would run as a formula gets an apostrophe before it."""
    text = table.select_dtypes(exclude=["number", "bool", "boolean"])
    guarded = text.map(lambda cell: _FORMULA.sub("'", str(cell)), na_action="ignore")
    header = [_FORMULA.sub("'", str(name)) for name in table]
    table.assign(**guarded).to_csv(path, header=header, index=False, lineterminator="\n")


def safe_name(text: str) -> str:
    return (
        re.sub(r"[^\w.]+", "-", text).strip("-.").encode()[:150].decode(errors="ignore")
        or "unnamed"
    )


def file_names(texts: Iterable[str]) -> dict[str, str]:
    """A safe name for each text, distinct even where case is ignored."""
    names: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        name = safe_name(text.replace(".", " "))[:60]
        is_taken = name.lower() in map(str.lower, names.values())
        names[text] = f"{name}.{len(names)}" if is_taken else name
    return names
