"""A saved probe that reads texts through the vector cache, as it did while it was fitted."""

from collections.abc import Sequence

from sentiment_lab.embeddings.text_cache import Vectors
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.models.transformer import TransformerClassifier
from sentiment_lab.training.learners.pretrained import Frozen


class CachedProbe(TransformerClassifier):
    """A classifier over a frozen encoder. It encodes only the texts that no run or call has yet."""

    def __init__(self, saved: TransformerClassifier, name: str) -> None:
        """`name` is the `model.name` of its run."""
        super().__init__(**vars(saved))
        # The cache knows an encoder by the weights that can train, and loading froze them all.
        for key, weights in saved.network.encoder.pretrained.named_parameters():
            weights.requires_grad_(not key.startswith("pooler."))
        self._frozen = Frozen(saved, name, saved.network.head.weight.device.type)

    def outputs(self, texts: Sequence[str]) -> Outputs:
        return self._frozen.outputs(self, texts) if texts else super().outputs(texts)

    def vectors(self, texts: Sequence[str]) -> Vectors:
        return self._frozen.vectors(texts)
