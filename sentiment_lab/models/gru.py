"""Recurrent layers of GRU cells."""

from torch import nn

from sentiment_lab.models.recurrent import Recurrent


class GRU(Recurrent):
    layer_type = nn.GRU
