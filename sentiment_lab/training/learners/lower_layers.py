"""Fine-tuning only an encoder's upper layers, over lower ones that read each text just once."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from sentiment_lab.errors import UserError
from sentiment_lab.models.embedded import mask_of
from sentiment_lab.models.fast.onednn import quickest_linear
from sentiment_lab.models.pooling import pool
from sentiment_lab.models.transformer import Pooled

# Their embeddings need only ids, and their layers only states and a mask.
_LIKE_BERT = ("bert", "roberta", "xlm-roberta", "camembert")
_MOST_BYTES = 1 << 29  # texts beyond these pass through the lower layers in every epoch


def upper_part(encoder: Pooled, frozen_layers: int) -> Pooled:
    """The encoder to train, with that many layers frozen. It shares its weights with `encoder`."""
    pretrained = encoder.pretrained
    # Most of a multilingual encoder is word vectors, and few of them would ever be seen.
    pretrained.get_input_embeddings().requires_grad_(False)
    if not frozen_layers:
        return encoder
    layers = _layers_of(pretrained)
    if frozen_layers >= len(layers):
        raise UserError(
            f"model.frozen_layers={frozen_layers} leaves none of this encoder's {len(layers)} "
            "layers to train. Set a smaller number, or model.freeze=true."
        )
    for part in (getattr(pretrained, "embeddings", nn.Identity()), *layers[:frozen_layers]):
        part.requires_grad_(False)
    return _Upper(encoder, frozen_layers) if pretrained.config.model_type in _LIKE_BERT else encoder


def usual_frozen_layers(encoder: Pooled) -> int:
    """Seven of twelve. Training those too is much slower, for next to no gain."""
    return len(_layers_of(encoder.pretrained)) * 7 // 12


def _layers_of(pretrained: Any) -> list[nn.Module]:
    """Empty for an encoder such as ALBERT, whose layers share their weights."""
    depth = pretrained.config.num_hidden_layers
    lists = (each for each in pretrained.modules() if isinstance(each, nn.ModuleList))
    return next((list(each) for each in lists if len(each) == depth), [])


class _Upper(Pooled):
    """On a CPU, it keeps the states that the frozen layers give for each text."""

    def __init__(self, encoder: Pooled, frozen_layers: int) -> None:
        super().__init__(encoder.pretrained, encoder.pooling, [-1])
        self.frozen_layers = frozen_layers
        # One block for all that is kept, since thousands of small ones would split the heap.
        self.room: Tensor | None = None
        self.kept: dict[bytes, Tensor] = {}

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        if not ids.is_cpu:  # a GPU computes them sooner than it could be sent them
            return super().forward(ids, lengths)
        states = self._lower_states(ids, lengths)
        states = _through(self.pretrained.encoder.layer[self.frozen_layers :], states, lengths)
        return states[:, 0] if self.pooling == "first" else pool("mean", states.float(), lengths)

    def _lower_states(self, ids: Tensor, lengths: Tensor) -> Tensor:
        sizes = lengths.tolist()
        keys = [row[:size].tobytes() for row, size in zip(ids.numpy(), sizes, strict=True)]
        found: list[Any] = list(map(self.kept.get, keys))
        if new := [row for row, states in enumerate(found) if states is None]:
            embedded = self.pretrained.embeddings.eval()(input_ids=ids[new])  # without dropout
            lower = self.pretrained.encoder.layer[: self.frozen_layers]
            with torch.no_grad():
                computed = _through(lower.eval(), embedded, lengths[new])
            for row, states in zip(new, computed, strict=True):
                found[row] = states[: sizes[row]].to(_kind(states))
                self._keep(keys[row], found[row])
        return pad_sequence(found, batch_first=True).to(self.pretrained.dtype)

    def _keep(self, key: bytes, states: Tensor) -> None:
        if self.room is None and self.training:  # only then is the precision that of the Trainer
            self.room = states.new_empty(_MOST_BYTES // states[0].nbytes, states.shape[1])
        if self.room is not None and len(self.room) >= len(states):
            self.kept[key] = self.room[: len(states)].copy_(states)
            self.room = self.room[len(states) :]


def _through(layers: nn.ModuleList, states: Tensor, lengths: Tensor) -> Tensor:
    mask = mask_of(lengths, states.shape[1])[:, None, None].to(_kind(states)).log()
    with quickest_linear(states):
        for layer in layers:
            states = layer(states, mask)
    return states


def _kind(states: Tensor) -> torch.dtype:
    """The precision in which the layers compute."""
    return torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else states.dtype
