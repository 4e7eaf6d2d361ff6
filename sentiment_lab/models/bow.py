"""One weight per word and class, summed, plus a bias. A whole network: it takes no embedding."""

import torch
from torch import Tensor, nn

from sentiment_lab.text.vocabulary import PADDING


class BagOfWords(nn.Module):
    """Each word votes for the classes, whatever its place."""

    def __init__(self, vocabulary_size: int, classes: int) -> None:
        super().__init__()
        zeros = torch.zeros(vocabulary_size, classes)
        self.votes = nn.Embedding.from_pretrained(zeros, freeze=False, padding_idx=PADDING)
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return self.votes(ids).sum(dim=1) + self.bias
