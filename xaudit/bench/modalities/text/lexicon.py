"""Between texts and the rows of numbers that the harness works on."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from xaudit.bench.modalities.text.words import words


class Piece(NamedTuple):
    word: str
    gap: str  # all between the word and the next
    left: str  # what stays of both when the word is deleted


class Lexicon:
    """A row has a number for what precedes the first word, and then one for each piece.

    A number is a hash of its piece, so it is the same in any dataset. It is negative where the
    word is deleted, and 0 pads.
    """

    __slots__ = ("_numbers", "_pieces")  # what it holds is no part of a model's fingerprint

    def __init__(self) -> None:
        self._pieces = {0: Piece("", "", "")}
        self._numbers: dict[Piece, int] = {}

    def __deepcopy__(self, memo: object) -> "Lexicon":
        return self  # a model's private copy must see the words that are added later

    def __repr__(self) -> str:
        return "Lexicon()"

    def number(self, piece: Piece) -> int:
        if piece not in self._numbers:
            hashed = hashlib.blake2b(ascii(tuple(piece)).encode(), digest_size=8).digest()
            self._numbers[piece] = number = int.from_bytes(hashed) >> 1 | 1
            self._pieces[number] = piece
        return self._numbers[piece]

    def learn(self, other: "Lexicon") -> None:
        self._pieces |= other._pieces

    def piece(self, number: int) -> Piece:
        return self._pieces[abs(number)]

    def encode(self, text: str) -> Tensor:
        found = [("", 0, 0), *words(text)]
        ends = [start for _, start, _ in found[1:]] + [len(text)]
        pieces = (
            Piece(word, gap := text[at:end], _left(text[max(0, start - 1) : start], word, gap))
            for (word, start, at), end in zip(found, ends, strict=True)
        )
        return torch.tensor(list(map(self.number, pieces)), device="cpu")

    def decode(self, rows: Tensor) -> list[str]:
        texts = map("".join, self.each(rows, self.written).tolist())
        shortened = (rows < 0).any(1).tolist()
        return [text.rstrip() if cut else text for text, cut in zip(texts, shortened, strict=True)]

    def written(self, number: int) -> str:
        piece = self.piece(number)
        return piece.word + piece.gap if number > 0 else piece.left

    def each(self, rows: Tensor, work: Callable[[int], Any], dtype: Any = object) -> np.ndarray:
        """`work` of every number, worked out once for each distinct one."""
        distinct, places = rows.unique(return_inverse=True)
        return np.array(list(map(work, distinct.tolist())), dtype)[places.cpu().numpy()]


def _left(before: str, word: str, gap: str) -> str:
    """A word takes its space along and leaves its punctuation, but never joins its neighbours."""
    if not before or before.isspace():
        return "" if gap.isspace() else gap
    return gap or " " * (not word[:1].isalpha())
