"""A pretrained Hugging Face encoder, pooled over a text's tokens, under a linear layer."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sentiment_lab.importing import import_extra, quick_imports
from sentiment_lab.models.classifier import Outputs, reads_any
from sentiment_lab.models.devices import choose_device
from sentiment_lab.models.embedded import mask_of
from sentiment_lab.models.fast.onednn import quickest_linear
from sentiment_lab.models.pooling import pool
from sentiment_lab.models.runner import Runner
from sentiment_lab.settings import NameOrFolder, Natural, Rate
from sentiment_lab.terminal import progress
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.tokenizers import WordTokenizer
from sentiment_lab.text.tokens import Tokens

if TYPE_CHECKING:
    from sentiment_lab.models.graphs.graph import Graph

_HEAD_FILE = "head.safetensors"


@dataclass(frozen=True)
class Encoder:
    """The settings that name a pretrained encoder."""

    name: NameOrFolder | None = None  # on the Hugging Face Hub; None goes by the texts' language
    revision: str | None = None  # a commit, branch or tag there; None is the newest
    prefix: str | None = None  # goes before each text; None is what the encoder's card prescribes

    def __post_init__(self) -> None:
        import_extra("transformers", "transformer")


@dataclass(frozen=True)
class Transformer(Encoder):
    """The settings of `model=transformer`."""

    freeze: bool = False
    dropout: Rate = 0.0
    frozen_layers: Natural | None = None  # how many of the lowest are not trained; None is 7 of 12


class Pooled(nn.Module):
    """A pretrained encoder that gives one vector for each text, pooled from some layers."""

    scoring_budget = 1 << 11  # padded tokens in a batch; more would leave the processor's cache
    gpu_scoring_budget = 1 << 14

    def __init__(self, pretrained: Any, pooling: str, layers: Sequence[int]) -> None:
        super().__init__()
        self.pretrained, self.pooling, self.layers = pretrained, pooling, list(layers)
        self.output_dim = pretrained.config.hidden_size * len(layers)
        # It serves only the pretraining task, and DDP refuses parameters that get no gradient.
        if pooler := getattr(pretrained, "pooler", None):
            pooler.requires_grad_(False)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        mask = mask_of(lengths, ids.shape[1]).long()
        with quickest_linear(ids):
            inner = self.layers != [-1]
            found = self.pretrained(input_ids=ids, attention_mask=mask, output_hidden_states=inner)
        layers = (
            [found.hidden_states[at] for at in self.layers] if inner else [found.last_hidden_state]
        )
        if self.pooling == "first":
            return torch.cat([states[:, 0] for states in layers], dim=1)
        return torch.cat([pool("mean", states.float(), lengths) for states in layers], dim=1)


class TransformerNetwork(nn.Module):
    """From token ids and lengths to logits."""

    def __init__(self, encoder: Pooled, classes: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Linear(self.encoder.output_dim, classes)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        return self.head(self.encoder(ids, lengths))


@dataclass
class TransformerClassifier:
    """A pretrained encoder with its own tokenizer, and a linear head."""

    tokenizer: Any
    network: TransformerNetwork
    max_length: int
    prefix: str = ""

    @classmethod
    def pretrained(
        cls,
        source: str | Path,
        classes: int,
        max_length: int,
        prefix: str = "",
        pooling: str = "mean",
        layers: Sequence[int] = (-1,),
        revision: str | None = None,
    ) -> Self:
        """From a hub name or a folder. Neither may bring code of its own."""
        with _transformers() as library:
            tokenizer = library.AutoTokenizer.from_pretrained(
                source, revision=revision, trust_remote_code=False
            )
            encoder = library.AutoModel.from_pretrained(
                source, revision=revision, trust_remote_code=False, dtype=torch.float32
            )
        positions = getattr(encoder.config, "max_position_embeddings", max_length)
        # RoBERTa's first two positions are not for tokens.
        longest = min(max_length, tokenizer.model_max_length, positions - 2)
        return cls(
            tokenizer,
            TransformerNetwork(Pooled(encoder, pooling, layers), classes),
            longest,
            prefix,
        )

    @property
    def runner(self) -> Runner:
        """Keeping both ends of a long text also keeps the encoder's marks for start and end."""
        return Runner(self.network, Batcher(self.max_length, "ends"))

    @property
    def parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    def move(self, wanted: str | None) -> bool:
        """As `Movable` has it."""
        self.network.to(device := choose_device(wanted, large=True))
        return device != "cpu"

    def encode(self, texts: Sequence[str]) -> Tokens:
        """The encoder's own token ids, with its marks for start and end."""
        clean = WordTokenizer().clean  # of markup and half characters
        cleaned = [self.prefix + clean(text) for text in texts]
        ids = self.tokenizer(cleaned, verbose=False)["input_ids"] if cleaned else []
        flat = np.fromiter(chain.from_iterable(ids), np.int32)
        return Tokens([], flat, np.cumsum([0, *map(len, ids)]))

    def outputs(self, texts: Sequence[str]) -> Outputs:
        bar = partial(progress, desc="Labelling", unit="batch")
        tokens = self.encode(texts)
        logits = self.runner.outputs(tokens, self.network.head.out_features, bar)
        return Outputs(logits, self.knows(tokens))

    def vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """What the head reads of each text."""
        encoder = self.network.encoder
        return Runner(encoder, self.runner.batcher).outputs(self.encode(texts), encoder.output_dim)

    def knows(self, tokens: Tokens) -> NDArray[np.bool_]:
        """For each text, whether it reads a token that the encoder knows, beyond the prefix."""
        ordinary = partial(np.isin, test_elements=self.tokenizer.all_special_ids, invert=True)
        return reads_any(
            self.runner.batcher, tokens, ordinary, ordinary(self.encode([""]).ids).sum()
        )

    def graph(self, graph: "Graph") -> tuple[str, str]:
        """As `Exportable` has it."""
        from sentiment_lab.models.graphs.networks import transformer_graph

        return transformer_graph(graph, self)

    def save(self, folder: Path) -> dict[str, Any]:
        with _transformers():
            self.tokenizer.save_pretrained(folder)
            self.network.encoder.pretrained.save_pretrained(folder)
        (folder / _HEAD_FILE).write_bytes(safetensors.torch.save(self.network.head.state_dict()))
        return {
            "classes": self.network.head.out_features,
            "max_length": self.max_length,
            "prefix": self.prefix,
            "pooling": self.network.encoder.pooling,
            "layers": self.network.encoder.layers,
        }

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], allow_code: Path | None) -> Self:
        with torch.random.fork_rng(devices=[]):  # loading must not move the caller's random state
            classifier = cls.pretrained(folder.resolve(), **settings)
        classifier.network.head.load_state_dict(safetensors.torch.load_file(folder / _HEAD_FILE))
        classifier.network.requires_grad_(False)
        return classifier

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as its files, for scikit-learn: the library's hooks on the layers cannot be."""
        with TemporaryDirectory() as folder:
            settings = self.save(Path(folder))
            files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
        return _from_files, (files, settings)


def _from_files(files: dict[str, bytes], settings: dict[str, Any]) -> TransformerClassifier:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return TransformerClassifier.load(Path(folder), settings, None)


@contextmanager
def _transformers() -> Iterator[Any]:
    """The library, without its bars and its reports on the layers that an encoder leaves out."""
    with quick_imports():
        library = import_extra("transformers", "transformer")
    logging = library.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield library
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
