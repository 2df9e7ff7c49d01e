"""Fonts for the scripts that the usual one lacks."""

import logging
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

USUAL = "DejaVu Sans"


def families_for(texts: Iterable[object]) -> list[str]:
    """The usual font, and then others that have the rest. The log names what is still missing."""
    lacking = {ord(c) for c in "".join(map(str, texts)) if not c.isascii() and c.isprintable()}
    lacking -= _glyphs(font_manager.findfont(USUAL)) if lacking else set()
    families = [USUAL]
    for path in _candidates() if lacking else ():
        if covered := lacking & _glyphs(path):
            font_manager.fontManager.addfont(path)  # it may be newer than matplotlib's list
            families.append(FT2Font(path).family_name)
            if not (lacking := lacking - covered):
                break
    for script in sorted(
        {
            unicodedata.name(chr(code), "?").split()[0].title()
            for code in lacking
            if chr(code).isalpha()
        }
    ):
        _advise(f"{script} letters", f"Noto Sans {script} (on Debian, the package fonts-noto-core)")
    if any(unicodedata.category(chr(code)) == "So" for code in lacking):
        _advise("some emoji or symbols", "Noto Emoji or Symbola")
    return families


@cache
def _advise(what: str, font: str) -> None:
    message = "No font has %s, so plots show boxes. Install %s, and run `xaudit report`."
    logging.getLogger("xaudit").warning(message, what, font)


@cache
def _candidates() -> list[str]:
    def preference(path: str) -> tuple[bool, bool, str]:
        return any(word in path for word in ("Bold", "Italic", "Oblique")), "Sans" not in path, path

    # Fonts of coloured bitmaps cannot be scaled.
    return sorted(
        (each for each in font_manager.findSystemFonts() if "Color" not in each), key=preference
    )


@cache
def _glyphs(path: str) -> frozenset[int]:
    with suppress(RuntimeError, OSError):
        return frozenset(FT2Font(path).get_charmap())
    return frozenset()
