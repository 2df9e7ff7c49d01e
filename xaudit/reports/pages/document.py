"""One HTML file that holds its own styles, scripts and data."""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping
from importlib.resources import files
from math import isfinite
from string import Template
from typing import Any

import numpy as np
import pandas as pd

_STATIC = files(__package__) / "static"
# The browser itself then keeps the page from reaching any server.
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def document(page: str, data: Mapping[str, Any], **fields: str) -> str:
    """The files of static/shared and static/`page`, whose modules import each other by name."""
    found = [each for name in ("shared", page) for each in (_STATIC / name).iterdir()]
    found.sort(key=lambda each: each.name)
    modules = {
        each.name: data_url("text/javascript;charset=utf-8", each.read_bytes())
        for each in found
        if each.name.endswith(".js")
    }
    return Template((_STATIC / page / "page.html").read_text("utf-8")).substitute(
        policy=_POLICY,
        style="".join(each.read_text("utf-8") for each in found if each.name.endswith(".css")),
        modules=json.dumps({"imports": modules}),
        data=as_json(data),
        **fields,
    )


def as_json(data: Any) -> str:
    """Without `<`, no text can end the script element that holds it."""
    text = json.dumps(_plain(data), separators=(",", ":"), ensure_ascii=False)
    return text.replace("<", "\\u003c")


def size_of(data: Any) -> int:
    return len(as_json(data).encode())


def data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def packed(values: Any) -> str:
    """Many numbers, as the bytes of a Float32Array."""
    with np.errstate(over="ignore"):
        return b64encode(np.asarray(values, "<f4").tobytes()).decode()


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return float(f"{value:.7g}") if isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, Iterable):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        return value.item()
    return None if value is pd.NA else value
