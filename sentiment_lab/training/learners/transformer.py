"""The learner for pretrained encoders, fine-tuned or frozen."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sentiment_lab.cache import cached, digest_texts
from sentiment_lab.data.corpus import Split
from sentiment_lab.errors import UserError
from sentiment_lab.models.runner import Runner
from sentiment_lab.models.transformer import Transformer, TransformerClassifier
from sentiment_lab.terminal import progress
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.language import is_english
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.learner import Context, TrainingData
from sentiment_lab.training.learners.network import NetworkLearner
from sentiment_lab.training.lightning.datamodule import EncodedSplit, SentimentData
from sentiment_lab.training.lightning.module import SentimentModule

ENGLISH = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_TEXTS_SAMPLED = 500
_MOST_UNKNOWN = 0.1  # of the tokens
_MOST_TOKENS_PER_CHARACTER = 1.4  # beyond this, an encoder is spelling characters in bytes


@dataclass(frozen=True, kw_only=True)
class TransformerLearner(NetworkLearner):
    """Fits `model=transformer`."""

    model: Transformer

    large = True

    def fit(self, data: TrainingData, context: Context) -> TransformerClassifier:
        context.device = self.device
        with context.stage("prepare"):
            classifier = self._pretrained(data, context)
        if self.model.freeze:
            self._train_head(classifier, data, context)
        else:
            self._fine_tune(classifier, data, context)
        classifier.move(context.device)
        return classifier

    def untrained(
        self, data: TrainingData, test: Split, context: Context
    ) -> tuple[SentimentModule, SentimentData]:
        classifier = self._pretrained(data, context)
        self._loosen(classifier)
        if self.model.freeze:
            classifier.network.encoder.requires_grad_(False)
        train, val, tested = (_tokenized(classifier, rows) for rows in (data.train, data.val, test))
        return self.lightning_parts(classifier.runner, (train, val), data, context, test=tested)

    def _pretrained(self, data: TrainingData, context: Context) -> TransformerClassifier:
        sample = data.train.texts[:: max(len(data.train) // _TEXTS_SAMPLED, 1)]
        name = self.model.name or context.choose(
            "model.name", ENGLISH if is_english(sample) else MULTILINGUAL
        )
        torch.manual_seed(context.seed)
        try:
            classifier = TransformerClassifier.pretrained(
                name, len(data.task.labels), self.max_length
            )
            classifier.outputs(["a first text"])
        except Exception as error:  # the library has many, and so has the network
            cause = str(error).strip().partition("\n")[0]
            raise UserError(
                f"Cannot use the encoder '{name}': {cause}\nCheck the spelling of model.name: a "
                "text encoder on the Hugging Face Hub or in a folder, with no code of its own."
            ) from error
        _check_readable(classifier, name, sample)
        use = "frozen" if self.model.freeze else "fine-tuned"
        context.describe(f"{name}, {use}", "with its own tokens", parameters=classifier.parameters)
        return classifier

    def _fine_tune(
        self, classifier: TransformerClassifier, data: TrainingData, context: Context
    ) -> None:
        self._loosen(classifier)
        # A CPU's fused attention saves much memory, but has a slow backward pass in bfloat16.
        if context.device == "cpu" and self._is_halved(classifier, context):
            classifier.network.encoder.pretrained.set_attn_implementation("eager")
        with context.stage("prepare"):
            train, val = (_tokenized(classifier, rows) for rows in (data.train, data.val))
        epochs = min(max(round(200 / len(data.train) ** 0.5), 2), 10)
        self.train(classifier.runner, (train, val), data, context, epochs)

    def _loosen(self, classifier: TransformerClassifier) -> None:
        """Ready the encoder for fine-tuning."""
        # Most of a multilingual encoder is word vectors, and few of them would ever be seen.
        classifier.network.encoder.pretrained.get_input_embeddings().requires_grad_(False)
        for layer in classifier.network.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = self.model.dropout

    def _is_halved(self, classifier: TransformerClassifier, context: Context) -> bool:
        return self.precision(classifier.network, context).startswith("bf16")

    def _train_head(
        self, classifier: TransformerClassifier, data: TrainingData, context: Context
    ) -> None:
        """Each text is encoded once, and is then a single token that stands for its vector."""
        with context.stage("prepare"):
            known, unseen = (self._encoded(classifier, s, context) for s in (data.train, data.val))
        centre, spread = known.mean(axis=0), known.std(axis=0).clip(1e-6)
        head = classifier.network.head
        network = _Encoded(
            torch.from_numpy((np.concatenate([known, unseen]) - centre) / spread), head
        )
        train = EncodedSplit(_numbered(0, len(known)), data.train.targets)
        val = EncodedSplit(_numbered(len(known), len(unseen)), data.val.targets)
        self.train(Runner(network, Batcher(1, "start")), (train, val), data, context, 10)
        with torch.no_grad():  # the head takes over the standardising
            head.weight.div_(torch.from_numpy(spread))
            head.bias.sub_(head.weight @ torch.from_numpy(centre))

    def _encoded(
        self, classifier: TransformerClassifier, split: Split, context: Context
    ) -> NDArray[np.float32]:
        encoder, device = classifier.network.encoder, context.device
        halved, kind = self._is_halved(classifier, context), device.partition(":")[0]

        def encode() -> dict[str, NDArray[np.float32]]:
            runner = Runner(encoder.to(device), classifier.runner.batcher)
            bar = partial(progress, desc="Encoding", unit="batch")
            with torch.autocast(kind, torch.bfloat16, enabled=halved):
                vectors = runner.outputs(classifier.encode(split.texts), encoder.output_dim, bar)
            encoder.cpu()
            return {"vectors": vectors}

        # The weights' sums tell when a name or a folder has come to hold another encoder.
        sums = [float(w.numpy(force=True).sum()) for w in encoder.parameters() if w.requires_grad]
        name = Path(encoder.pretrained.name_or_path).name
        # Each kind of device rounds in its own way. Labels change no vector.
        key = [name, sums, classifier.max_length, halved, kind, digest_texts(split.texts)]
        return cached("encoded", key, encode)["vectors"]


class _Encoded(nn.Module):
    vectors: Tensor

    def __init__(self, vectors: Tensor, head: nn.Module) -> None:
        super().__init__()
        self.register_buffer("vectors", vectors, persistent=False)
        self.head = head

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return self.head(self.vectors[ids[:, 0]])


def _tokenized(classifier: TransformerClassifier, rows: Split) -> EncodedSplit:
    return EncodedSplit(classifier.encode(rows.texts), rows.targets)


def _numbered(first: int, texts: int) -> Tokens:
    return Tokens([], np.arange(first, first + texts, dtype=np.int32), np.arange(texts + 1))


def _check_readable(classifier: TransformerClassifier, name: str, texts: list[str]) -> None:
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
