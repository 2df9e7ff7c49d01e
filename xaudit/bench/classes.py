"""How a dataset's labels, a model's outputs and the classes to explain line up."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from xaudit.bench.errors import InputError, some, unknown

UNKNOWN = -1


def class_names(stated: Sequence[str] | None, labels: Sequence[str], count: int) -> list[str]:
    """A name for each of the model's classes. Numbers stand in where labels cannot be matched."""
    numbers = [str(number) for number in range(count)]
    are_numbers = set(labels) <= set(numbers)
    if stated is not None:
        if len(set(stated)) != count or len(stated) != count:
            raise InputError(f"classes: the model has {count}, but the names are {some(stated)}")
        if not are_numbers and (strangers := sorted(set(labels) - set(stated))):
            raise InputError(
                f"classes: the dataset has the {unknown('label', strangers[0], stated)}"
            )
        return list(stated)
    if len(labels) == count and not are_numbers:
        return sorted(
            labels, key=int if all(re.fullmatch(r"-?\d+", each) for each in labels) else str
        )
    if count == 1000 and labels and all(re.fullmatch(r"n\d{8}", label) for label in labels):
        from timm.data import ImageNetInfo

        return list(ImageNetInfo().label_names())
    return numbers


def class_numbers(labels: pd.Series, classes: Sequence[str]) -> np.ndarray:
    """Each label's class, by name or else by number. None has one unless all that are given do."""
    for names in classes, [str(number) for number in range(len(classes))]:
        numbers = pd.Index(names).get_indexer(labels)
        if ((numbers != UNKNOWN) | labels.isna().to_numpy()).all():
            return numbers
    return np.full(len(labels), UNKNOWN)


def outcomes(labels: np.ndarray, predictions: np.ndarray, count: int) -> np.ndarray:
    """TP, TN, FP or FN for two classes, with class 1 positive; otherwise correct or wrong."""
    right = (labels == predictions).astype(int)
    if count == 2:
        names = np.array([["FN", "FP"], ["TN", "TP"]], dtype=object)[right, predictions]
    else:
        names = np.array(["wrong", "correct"], dtype=object)[right]
    names[labels == UNKNOWN] = None
    return names


def targets_for(
    choice: int | str, classes: Sequence[str], labels: np.ndarray, predictions: np.ndarray
) -> np.ndarray:
    """The class to explain in each sample, for one entry of `explain`."""
    if choice == "predicted":
        return predictions
    if choice == "label":
        if (labels == UNKNOWN).any():
            raise InputError(
                "'label' needs a label for each sample that is one of the model's `classes`"
            )
        return labels
    return np.full_like(predictions, _number(choice, classes))


def numbers_of(targets: np.ndarray, classes: Sequence[str], count: int) -> np.ndarray:
    """Class numbers, from a name or a number for each of `count` samples."""
    if targets.shape not in ((count,), (count, 1)):
        raise InputError(f"give one class for each of the {count} inputs")
    distinct, inverse = np.unique(targets.ravel(), return_inverse=True)
    return np.array([_number(target, classes) for target in distinct.tolist()])[inverse]


def _number(target: float | str, classes: Sequence[str]) -> int:
    if isinstance(target, str):
        if target not in classes:
            raise InputError(unknown("class", target, [*classes, "predicted", "label"]))
        return classes.index(target)
    if target not in range(len(classes)):
        raise InputError(f"there is no class {target}: the model has {len(classes)}, from 0")
    return int(target)
