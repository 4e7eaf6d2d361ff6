"""Recurrent layers of GRU cells."""

from torch import nn

from sentiment_lab.models.recurrent import Recurrent


class GRU(Recurrent):
    """An encoder of gated recurrent units (Cho et al., 2014)."""

    layer_type = nn.GRU
