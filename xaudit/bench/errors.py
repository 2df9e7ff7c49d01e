"""The two ways that work stops on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """The user's input is at fault. The message names the file or key, and the cause."""


class Undefined(Exception):
    """Some sample of the case has no score. The message becomes that sample's note."""


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """Say that `name` is not a known `kind`, and what was probably meant."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    message = f"unknown {kind} '{name}'."
    if nearest := get_close_matches(str(name).lower(), by_lower_case, n=1, cutoff=0.5):
        return f"{message} Did you mean '{by_lower_case[nearest[0]]}'?"
    if not by_lower_case:
        return f"{message} There are none to choose from."
    return f"{message} Choose from {some(by_lower_case.values(), 20)}."


def some(names: Iterable[object], most: int = 3) -> str:
    """List the first few names and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def describe(error: BaseException) -> str:
    """An exception in one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


@contextmanager
def blaming(culprit: object, *errors: type[Exception]) -> Iterator[None]:
    """Put `culprit` before any InputError raised inside, and turn `errors` into InputErrors."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{culprit}: {error}") from error
    except errors as error:
        raise InputError(f"{culprit}: {describe(error)}") from error


def out_of_memory(error: BaseException) -> bool:
    said = str(error) if isinstance(error, RuntimeError) else ""
    return isinstance(error, MemoryError) or "out of memory" in said or "allocate memory" in said
