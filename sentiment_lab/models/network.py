"""The usual network: an embedding, an encoder and a head."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from sentiment_lab.errors import UserError
from sentiment_lab.models.embedded import Embedded
from sentiment_lab.models.fast.dropout import Dropout
from sentiment_lab.settings import Count
from sentiment_lab.text.vocabulary import PADDING


@dataclass(frozen=True)
class Head:
    """The `head.*` settings: the layers from an encoder's output to the logits."""

    hidden_sizes: Sequence[Count] = ()
    sigmoid: bool = False  # one output unit and binary cross-entropy, for two classes

    def build(self, input_dim: int, classes: int) -> nn.Module:
        if self.sigmoid and classes != 2:
            raise UserError(
                f"A sigmoid head needs two classes, and the data has {classes}. "
                "Set head.sigmoid=false."
            )
        sizes = [input_dim, *self.hidden_sizes]
        layers = nn.Sequential()
        for pair in pairwise(sizes):
            layers.extend([nn.Linear(*pair), nn.ReLU()])
        layers.append(nn.Linear(sizes[-1], 1 if self.sigmoid else classes))
        if self.sigmoid:
            # Softmax over (0, z) is the sigmoid of z, and its cross-entropy is the binary one.
            layers.append(nn.ZeroPad1d((1, 0)))
        return layers


class EncoderNetwork(nn.Module):
    """From token ids and lengths to logits, through an embedding, an encoder and a head."""

    def __init__(
        self,
        vocabulary_size: int,
        dim: int,
        encoder: nn.Module,
        head: nn.Module,
        vector_dropout: float = 0.0,
    ) -> None:
        super().__init__()
        empty = torch.empty(vocabulary_size, dim)  # filled from an embedding or a saved model
        self.embedding = nn.Embedding.from_pretrained(empty, freeze=False, padding_idx=PADDING)
        self.dropout = Dropout(vector_dropout)
        self.encoder, self.head = encoder, head

    def forward(self, ids: Tensor, lengths: Tensor, ratios: Tensor | None = None) -> Tensor:
        if torch.jit.is_tracing() or torch.compiler.is_compiling():
            rows: Tensor = self.embedding.weight
            index = ids
        else:
            words, index = _distinct(ids, self.embedding.num_embeddings)
            rows = self.dropout(self.embedding(words))
        return self.head(self.encoder(Embedded(rows, index, lengths, ratios)))


def _distinct(ids: Tensor, vocabulary_size: int) -> tuple[Tensor, Tensor]:
    """As `ids.unique(return_inverse=True)`, without a sort. The padding is always the first."""
    seen = ids.new_zeros(vocabulary_size, dtype=torch.bool).index_fill_(0, ids.flatten(), True)
    seen[PADDING] = True
    words = seen.nonzero()[:, 0]
    places = ids.new_empty(vocabulary_size)
    return words, places.scatter_(0, words, torch.arange(len(words), device=ids.device)).take(ids)
