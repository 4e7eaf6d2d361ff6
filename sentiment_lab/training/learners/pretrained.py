"""A pretrained encoder for some texts: choosing it, loading it, and solving a head over it."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sentiment_lab.cache import Recent
from sentiment_lab.embeddings.text_cache import Vectors, cached_vectors
from sentiment_lab.errors import UserError
from sentiment_lab.models import probe
from sentiment_lab.models.card import read_card
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.models.fast.onednn import cpu_has_bfloat16
from sentiment_lab.models.runner import Runner
from sentiment_lab.models.transformer import (
    Encoder,
    Pooled,
    TransformerClassifier,
    TransformerNetwork,
)
from sentiment_lab.tasks.task import ClassWeights
from sentiment_lab.text.descriptions import describe_classes
from sentiment_lab.text.language import is_english
from sentiment_lab.training.learner import Context, TrainingData

ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGE_ENGLISH = "intfloat/e5-base-v2"
LARGE_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"

_USUAL_LENGTH = 256
_TEXTS_SAMPLED = 500
_TEXTS_TO_CENTRE = 1_000  # without labels
_MOST_UNKNOWN = 0.1  # of the tokens
_MOST_TOKENS_PER_CHARACTER = 1.4  # beyond this, an encoder is spelling characters in bytes


@dataclass(frozen=True)
class Frozen:
    """An encoder as it was published. Its vectors are cached by text."""

    blank: TransformerClassifier  # with a head that has learned nothing
    name: str
    device: str

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""

        def encode(some: list[str]) -> Vectors:
            runner = Runner(self.quick, self.blank.runner.batcher)
            return runner.outputs(self.blank.encode(some), self.quick.output_dim)

        return cached_vectors(self._key, texts, encode)

    def outputs(self, classifier: TransformerClassifier, texts: Sequence[str]) -> Outputs:
        """What a classifier over this encoder answers, from the cache."""
        weights, bias = (part.numpy(force=True) for part in classifier.network.head.parameters())
        known = classifier.knows(classifier.encode(texts))
        return Outputs(self.vectors(texts) @ weights.T + bias, known)

    def with_head(self, head: probe.Head) -> TransformerClassifier:
        """A classifier that shares this encoder."""
        network = TransformerNetwork(self.blank.network.encoder, len(head.bias))
        values = {"weight": head.weights.T, "bias": head.bias}
        network.head.load_state_dict({key: torch.tensor(each) for key, each in values.items()})
        return replace(self.blank, network=network)

    def solve(
        self, data: TrainingData, class_weights: ClassWeights, penalty: float | None = None
    ) -> tuple[probe.Head, float | None]:
        """The head for these rows and the penalty it took; with no rows, the descriptions' head."""
        task, sentences = data.task, describe_classes(data.task.labels, data.descriptions)
        prior = probe.directions(list(map(self.vectors, sentences))) if sentences else None
        if len(data.train):
            rows = task.distributions(data.train.targets)
            weights = task.row_weights(rows, task.class_weights(class_weights))
            vectors = self.vectors(data.train.texts)
            prior = None if prior is None else task.steadied(prior)
            return probe.solve_head(task, vectors, task.blurred(rows), weights, prior, penalty)
        if prior is None:
            example = ",".join(f'{label}:"..."' for label in task.labels)
            raise UserError(
                "Without labels, each class needs a name that says what it is, or a description: "
                f"'dataset.classes={{{example}}}'"
            )
        texts = self.vectors(_sample(data.unlabelled(), _TEXTS_TO_CENTRE))
        return probe.head_without_labels(texts, prior), None

    @cached_property
    def _halved(self) -> bool:
        if self.device.startswith("cuda"):
            return torch.cuda.is_bf16_supported(including_emulation=False)
        return self.device == "cpu" and cpu_has_bfloat16()

    @cached_property
    def quick(self) -> Pooled:
        """A copy on the device, in bfloat16 where that is faster."""
        kind = torch.bfloat16 if self._halved else torch.float32
        return copy.deepcopy(self.blank.network.encoder).to(self.device, kind)

    @cached_property
    def _key(self) -> list[Any]:
        blank, encoder = self.blank, self.blank.network.encoder
        # The weights' sums tell when a name or a folder has come to hold another encoder.
        sums = [float(w.numpy(force=True).sum()) for w in encoder.parameters() if w.requires_grad]
        reading = [blank.max_length, blank.prefix, encoder.pooling, encoder.layers]
        # Each kind of device rounds in its own way.
        return [Path(self.name).name, sums, reading, self._halved, self.device.partition(":")[0]]


_recent = Recent[Frozen]()  # a small file's folds all use the same one


def load_encoder(
    settings: Encoder, max_length: int | None, inner: bool, data: TrainingData, context: Context
) -> Frozen:
    """The encoder that the settings name, or one for the language of the texts.

    With `inner`, a text's vector has the upper half of the layers side by side, not the last alone.
    """
    return encoder_for(settings, max_length, inner, data.train.texts or data.unlabelled(), context)


def encoder_for(
    settings: Encoder, max_length: int | None, inner: bool, texts: list[str], context: Context
) -> Frozen:
    """As `load_encoder`, for any texts."""
    sample = _sample(texts, _TEXTS_SAMPLED)
    if (name := settings.name) is None or name == "large":
        english, other = (LARGE_ENGLISH, LARGE_MULTILINGUAL) if name else (ENGLISH, MULTILINGUAL)
        name = context.choose("model.name", english if is_english(sample) else other)
    files = sorted((path.name, path.stat().st_mtime_ns) for path in Path(name).glob("*"))
    wanted = name, settings.revision, settings.prefix, max_length, inner, context.device
    frozen = _recent.get((*wanted, *files), lambda: _load(*wanted))
    blank = frozen.blank
    _check_readable(blank, name, sample)
    revision = getattr(blank.network.encoder.pretrained.config, "_commit_hash", None)
    for key, given, value in (
        ("model.revision", settings.revision, revision),
        ("model.prefix", settings.prefix, blank.prefix),
        ("max_length", max_length, blank.max_length),
    ):
        if given is None and value is not None:
            context.choose(key, value)
    return frozen


def _load(
    name: str,
    revision: str | None,
    prefix: str | None,
    length: int | None,
    inner: bool,
    device: str,
) -> Frozen:
    try:
        blank = TransformerClassifier.pretrained(
            name, 2, length or _USUAL_LENGTH, revision=revision
        )
        card, pretrained = read_card(name, revision), blank.network.encoder.pretrained
        depth = pretrained.config.num_hidden_layers
        layers = sorted({max(round(depth * sixths / 6), 1) for sixths in (3, 4, 5, 6)})
        blank = replace(
            blank,
            network=TransformerNetwork(
                Pooled(pretrained, card.pooling, layers if inner else [-1]), 2
            ),
            max_length=min(blank.max_length, length or card.max_length or _USUAL_LENGTH),
            prefix=card.prefix if prefix is None else prefix,
        )
        blank.outputs(["a first text"])
    except UserError:
        raise
    except Exception as error:  # the library has many, and so has the network
        cause = str(error).strip().partition("\n")[0]
        raise UserError(
            f"Cannot use the encoder '{name}': {cause}\nCheck the spelling of model.name: a "
            "text encoder on the Hugging Face Hub or in a folder, with no code of its own."
        ) from error
    return Frozen(blank, name, device)


def _sample(texts: list[str], most: int) -> list[str]:
    """Drawn at random, since a file may be sorted or may alternate."""
    return [texts[at] for at in np.random.default_rng(0).permutation(len(texts))[:most]]


def _check_readable(classifier: TransformerClassifier, name: str, texts: list[str]) -> None:
    classifier = replace(classifier, prefix="")
    ids, marks = classifier.encode(texts).ids, len(classifier.encode([""]).ids) * len(texts)
    unknown = (ids == classifier.tokenizer.unk_token_id).sum() / max(len(ids) - marks, 1)
    if unknown > _MOST_UNKNOWN:
        cause = f"it does not know {unknown:.0%} of their tokens"
    elif len(ids) - marks > _MOST_TOKENS_PER_CHARACTER * sum(map(len, texts)):
        cause = "it spells their characters in bytes"
    else:
        return
    raise UserError(
        f"The encoder '{name}' is not made for the language of these texts: {cause}. "
        "Set model.name to one that is, or leave it out for a multilingual one."
    )
