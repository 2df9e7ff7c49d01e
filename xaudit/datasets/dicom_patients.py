"""Keeping who a DICOM file is of out of every result, while a patient's images stay together."""

import hashlib
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from xaudit.datasets.dicom import header_of
from xaudit.datasets.image_files import read_as_dicom

_IDENTIFIERS = ("PatientID", "OtherPatientIDs", "PatientBirthDate", "AccessionNumber")
_SHORTEST_WITHIN_A_WORD = 5

# A hash of an ID could be undone by trying every ID, and a number in order of meeting cannot.
# It lasts as long as the process, so that a patient in two datasets is seen to be one.
_numbers: dict[str, int] = {}


def anonymised(samples: pd.DataFrame, files: Sequence[Path | None]) -> pd.DataFrame:
    """For each DICOM file: a numbered `group`, and no text that gives its patient away."""
    rows = [row for row, file in enumerate(files) if file and read_as_dicom(file)]
    if not rows:
        return samples
    table = samples.reindex(columns=dict.fromkeys([*samples, "group"])).astype(object)
    records, aliases = table.to_dict("records"), Counter[str]()
    for row in rows:
        with warnings.catch_warnings(action="ignore"):
            header = header_of(files[row])  # type: ignore[arg-type]
            record, telling = records[row], _telling(header)
            stated = None if pd.isna(record["group"]) else record["group"]
            patient = stated or header.get("PatientID") or header.get("StudyInstanceUID")
            alias = f"image-{_hashed(header.get('SOPInstanceUID'))}"
        aliases[alias] += 1
        alias += f"-{aliases[alias]}" * (aliases[alias] > 1)
        for column, value in record.items():
            if not isinstance(value, str) or not telling.search(value):
                continue
            if column in ("sample", "name"):
                folders = PurePosixPath(value).parts[:-1]
                kept = [folder for folder in folders if not telling.search(folder)]
                record[column] = PurePosixPath(*kept, alias).as_posix()
            elif not value.isdecimal() or len(value) >= _SHORTEST_WITHIN_A_WORD:
                record[column] = None  # such as a label from a patient's folder, but not a 1
        record["group"] = (
            patient and f"patient {_numbers.setdefault(str(patient), len(_numbers) + 1)}"
        )
    return pd.DataFrame(records, samples.index)


def _telling(header: Any) -> re.Pattern[str]:
    """Finds the patient's name or numbers in a path."""
    names = re.findall(r"[^\W\d_]{2,}", str(header.get("PatientName") or ""))
    values = [header.get(key) or [] for key in _IDENTIFIERS]
    numbers = [each for value in values for each in ([value] if isinstance(value, str) else value)]
    patterns = ["(?!)"]
    for text in filter(str.strip, map(str, names + numbers)):
        pattern = r"[\W_]*".join(map(re.escape, filter(str.isalnum, text))) or "(?!)"
        if len(text) < _SHORTEST_WITHIN_A_WORD:
            alike = r"\d" if text.isdecimal() else r"[^\W\d_]"
            pattern = f"(?<!{alike}){pattern}(?!{alike})"
        patterns.append(pattern)
    return re.compile("|".join(patterns), re.IGNORECASE)


def _hashed(instance: object) -> str:
    return hashlib.sha256(str(instance).encode()).hexdigest()[:12]
