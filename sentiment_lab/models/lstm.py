"""Recurrent layers of LSTM cells."""

from torch import nn

from sentiment_lab.models.recurrent import Recurrent


class LSTM(Recurrent):
    layer_type = nn.LSTM
    scoring_budget = 1 << 13  # a larger batch gets fresh memory from the system each time
