"""A bidirectional LSTM over words."""

from collections.abc import Mapping
from functools import partial
from unicodedata import normalize

import regex
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from xaudit.bench.modalities.text.lexicon import Lexicon
from xaudit.bench.model.staged import Embedded
from xaudit.models.texts.stepping import highest_states
from xaudit.models.texts.tokens import OnTokens

ZERO, UNKNOWN, RESERVED = 0, 1, 2  # the first rows of the embedding


def token(word: str) -> str:
    return normalize("NFC", word).casefold().replace("’", "'")


class BiLSTM(OnTokens):
    """Each state's highest value over the words decides. Padding follows a text either way."""

    def __init__(
        self,
        lexicon: Lexicon,
        vocabulary: Mapping[str, int],
        sizes: tuple[int, int, int, int],
        zeroed: str | None,
    ) -> None:
        """`sizes` are of tokens, dimensions, states and outputs. `zeroed` words have no vector."""
        super().__init__()
        self.lexicon, self.vocabulary, self.zeroed = lexicon, vocabulary, zeroed
        self.tokens, dimensions, states, outputs = sizes
        self.embedding = nn.Embedding(RESERVED + len(vocabulary), dimensions, padding_idx=ZERO)
        self.embedding.weight.data *= 0.1
        self.ways = nn.ModuleList(nn.LSTM(dimensions, states, batch_first=True) for _ in range(2))
        self.dropout, self.head = nn.Dropout(0.3), nn.Linear(2 * states, outputs)

    def row_of(self, word: str) -> int:
        if self.zeroed and regex.search(self.zeroed, word):
            return ZERO
        return self.vocabulary.get(token(word), UNKNOWN)

    def embed(self, inputs: Tensor) -> Embedded:
        rows, owners, lengths = self._tokens(inputs)
        return Embedded(self.embedding(rows), owners, (lengths,))

    def forward(self, inputs: Tensor) -> Tensor:
        if torch.is_grad_enabled() or self.training or not inputs.is_cpu:
            return super().forward(inputs)
        rows, _, lengths = self._tokens(inputs)
        distinct, numbers = rows.unique(return_inverse=True)
        both = numbers, numbers.gather(1, _backwards(lengths, rows.shape[1]))
        vectors = self.embedding(distinct)
        highest = map(partial(highest_states, vectors, lengths), self.ways, both)
        return self._decide(torch.cat(list(highest), 1), lengths)

    def _tokens(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The embedding's row and the feature for each word that is read, and their counts."""
        words = F.pad(inputs[:, 1:], (0, int(inputs.shape[1] == 1)))
        lengths = (words > 0).sum(1).clamp(max=self.tokens)
        order = (words <= 0).byte().argsort(dim=1, stable=True)[:, : max(1, int(lengths.max()))]
        words = words.gather(1, order)
        found = self.lexicon.each(
            words, lambda number: self.row_of(self.lexicon.piece(number).word), int
        )
        rows = torch.from_numpy(found).to(inputs.device).masked_fill(words <= 0, ZERO)
        return rows, order.masked_fill(words <= 0, -1), lengths

    def finish(self, points: Tensor, *extras: Tensor) -> Tensor:
        (lengths,), (count, width) = extras, points.shape[:2]
        places = torch.arange(width, device=points.device)
        starts = width * torch.arange(count, device=points.device)[:, None]
        backwards = (starts + _backwards(lengths, width)).flatten()
        padding = (places >= lengths[:, None])[..., None]
        both = points, points.flatten(0, 1).index_select(0, backwards).view_as(points)
        states = [way(each)[0] for way, each in zip(self.ways, both, strict=True)]
        highest = torch.cat([each.masked_fill(padding, -1).max(1).values for each in states], 1)
        return self._decide(highest, lengths)

    def _decide(self, highest: Tensor, lengths: Tensor) -> Tensor:
        return self.head(self.dropout(highest * (lengths > 0)[:, None]))


def _backwards(lengths: Tensor, width: int) -> Tensor:
    return (lengths[:, None] - 1 - torch.arange(width, device=lengths.device)) % width
