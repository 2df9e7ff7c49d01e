"""What a word is."""

from typing import NamedTuple

import regex

# Marks keep Devanagari's vowel signs and nukta with their letter, and joiners its half forms.
_LETTERS = r"[\p{L}\p{N}_][\p{L}\p{M}\p{N}_\u200c\u200d]*"
_EMOJI = r"(?=[\p{Extended_Pictographic}\p{Regional_Indicator}]|[#*0-9]\ufe0f?\u20e3)\X"
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"  # scripts that do not mark where words end
_SPACED = _LETTERS.replace("[", "[[").replace("]", rf"]--{_UNSPACED}]")
_WORD = regex.compile(rf"{_EMOJI}|{_UNSPACED}\p{{M}}*|{_SPACED}(?:['’]{_SPACED})*", regex.VERSION1)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words(text: str) -> list[Word]:
    """A text's features, with their character offsets. Punctuation parts words, and is none."""
    return [Word(match[0], *match.span()) for match in _WORD.finditer(text)]
