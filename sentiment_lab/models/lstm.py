"""Recurrent layers of LSTM cells."""

from torch import nn

from sentiment_lab.models.recurrent import Recurrent


class LSTM(Recurrent):
    """An encoder of long short-term memory cells (Hochreiter and Schmidhuber, 1997)."""

    layer_type = nn.LSTM
    scoring_budget = 1 << 13  # a larger batch gets fresh memory from the system each time
