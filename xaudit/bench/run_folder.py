"""A run's raw results, and the folder that holds them."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from xaudit.bench.errors import InputError, blaming
from xaudit.bench.manifest import FORMAT, FORMAT_VERSION, Manifest

SAMPLE = ["dataset", "model", "sample"]
TABLES = ("scores", "samples", "curves", "experiments", "gallery")
_MANIFEST = "manifest.json"
_RAW_FILES = {_MANIFEST, *(f"{table}.parquet" for table in TABLES)}
_REPORT_LIST = ".report-files"  # so that old reports can be cleared without touching a user's files


@dataclass(frozen=True)
class Run:
    manifest: Manifest
    scores: pd.DataFrame  # SAMPLE, target, explainer, metric, score, note
    samples: pd.DataFrame  # SAMPLE, label, prediction, probability, outcome, group, subgroups
    curves: pd.DataFrame  # SAMPLE, target, explainer, metric, curve
    experiments: pd.DataFrame  # as scores, with experiment and variant
    gallery: pd.DataFrame  # SAMPLE, target, reason, kind, name, shape, values

    def only(self, samples: pd.DataFrame) -> "Run":
        """The part of the run that is about these samples."""
        keys = samples[SAMPLE]
        return replace(self, **{name: getattr(self, name).merge(keys) for name in TABLES})

    def write(self, folder: Path) -> None:
        for name in TABLES:
            getattr(self, name).to_parquet(folder / f"{name}.parquet", index=False)
        (folder / _MANIFEST).write_text(self.manifest.model_dump_json(indent=2), encoding="utf-8")


def read_run(folder: Path) -> Run:
    if not folder.exists():
        raise InputError(f"{folder} does not exist")
    if not (folder / _MANIFEST).is_file():
        raise InputError(f"{folder} is not a run folder: it has no {_MANIFEST}")
    with blaming(folder / _MANIFEST, OSError, ValueError):
        fields = json.loads((folder / _MANIFEST).read_bytes())
        check_format(fields, FORMAT, FORMAT_VERSION)
        manifest = Manifest.model_validate(fields)
    tables = {}
    for name in TABLES:
        with blaming(folder / f"{name}.parquet", OSError, ValueError):
            tables[name] = pd.read_parquet(folder / f"{name}.parquet")
    return Run(manifest, **tables)


def check_format(fields: object, name: str, newest: int) -> None:
    if not isinstance(fields, dict) or fields.get("format") != name:
        raise InputError(f"this is not an {name} file")
    if (version := fields.get("format_version")) not in range(1, newest + 1):
        raise InputError(f"its format version is {version}, and this xaudit reads up to {newest}")


def claim(folder: Path) -> Path:
    """Make sure that a run could be written to `folder` without harm, before the long work."""
    with blaming(folder, OSError):
        if folder.exists() and not _is_ours(folder):
            raise InputError("it holds files that are not an xaudit run; choose another folder")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    return folder


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """Give a scratch folder, whose files replace those in `folder` once they are all written."""
    claim(folder)
    with blaming(folder, OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as name:
            scratch = Path(name)
            yield scratch
            written = {path.relative_to(scratch).as_posix() for path in _files(scratch)}
            # The manifest goes first, so the folder counts as a run's whenever this is cut short.
            for file in sorted(written, key=lambda file: file != _MANIFEST):
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                (scratch / file).replace(folder / file)
            _clear_old_reports(folder, written - _RAW_FILES)


def _clear_old_reports(folder: Path, current: set[str]) -> None:
    listing = folder / _REPORT_LIST
    old = set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()
    for path in _files(folder):
        if path.relative_to(folder).as_posix() in old - current:
            path.unlink()
            with suppress(OSError):
                os.removedirs(path.parent)
    listing.write_text("\n".join(sorted(current)), encoding="utf-8")


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _is_ours(folder: Path) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads((folder / _MANIFEST).read_bytes())["format"] == FORMAT
    return all(path.name.startswith(".") for path in folder.iterdir())
