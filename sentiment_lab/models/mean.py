"""The average of a text's word vectors."""

from torch import Tensor, nn

from sentiment_lab.models.embedded import Embedded
from sentiment_lab.models.fast.dropout import Dropout
from sentiment_lab.models.pooling import Pooling, pool, pooled_dim
from sentiment_lab.settings import Rate


class Mean(nn.Module):
    """Encodes a text by pooling its words' vectors. It has no weights of its own."""

    def __init__(self, input_dim: int, pooling: Pooling = "mean", dropout: Rate = 0.0) -> None:
        super().__init__()
        self.pooling = pooling
        self.dropout = Dropout(dropout)
        self.output_dim = pooled_dim(pooling, input_dim)

    def forward(self, batch: Embedded) -> Tensor:
        return self.dropout(pool(self.pooling, batch.vectors, batch.lengths))
