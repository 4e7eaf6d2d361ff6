"""Training, labelling and starting up on one corpus, against plain PyTorch and fastText."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np

import sentiment_lab
from benchmarks.measuring import IMPORT_TORCH, OURS, Finished, load, median_seconds, run
from benchmarks.peers import plain
from benchmarks.peers.client import Answer, ask
from benchmarks.timing import time_labelling
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.embeddings.files import read_vectors
from sentiment_lab.embeddings.published import GloVe
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import Record, find_runs

Row = tuple[str, str, str, str, str]
HEADER = ("Work", "Ours", "Against", "Theirs", "Times as fast")

_SHARED = (
    f"batch_size={plain.BATCH}",
    f"max_length={plain.MAX_LENGTH}",
    f"embedding.dim={plain.DIM}",
    "score_test=false",
    "early_stopping.patience=null",
)
# The very network of the plain code; then with what the defaults add, which it lacks.
_VARIANTS = {"": ("ratio_ngrams=0", "vector_dropout=0"), " with ratios": ()}
_RECURRENT = (f"model.hidden_size={plain.HIDDEN}", "model.pooling=last")
_NETWORKS = {
    "cnn": (f"model.kernel_sizes={list(plain.WIDTHS)}", f"model.num_filters={plain.FILTERS}"),
    "gru": _RECURRENT,
    "lstm": _RECURRENT,
}


@dataclass
class Bench:
    data: list[str]  # overrides that choose the corpus
    scratch: Path
    quick: bool
    device: str  # of the networks, on both sides

    @cached_property
    def corpus(self) -> Corpus:
        return load(*self.data)

    def networks(self) -> Iterator[Row]:
        """Our epoch includes its validation; the plain one has none."""
        corpus = self.corpus
        # Where an epoch takes a second or two, one says little, so the median of several counts.
        is_long = sum(map(len, corpus.train.texts)) > 10_000_000 and self.device == "cpu"
        epochs = 1 if is_long or self.quick else 5
        seconds = 5 if self.quick else 30 / epochs
        options = {"device": self.device, "epochs": epochs, "seconds": seconds}
        shared = f"trainer.accelerator={self.device}", f"trainer.max_epochs={epochs}"
        for name, settings in _NETWORKS.items():
            # Labelling is compared for the CNN alone.
            test = corpus.test if name == "cnn" else corpus.test.take(np.arange(1))
            theirs = ask(
                "plain_epoch", corpus.train, corpus.val.none(), test, network=name, **options
            )
            rate = theirs.notes["tokens a second"]
            for variant, words in _VARIANTS.items():
                overrides = f"model={name}", *_SHARED, *shared, *settings, *words
                command, (folder,) = self._train(*overrides)
                model = sentiment_lab.load(folder)
                lengths = model.classifier.encode(self.corpus.train.texts).lengths
                seconds = median(epoch["seconds"] for epoch in read_history(folder))
                ours = lengths.clip(1, plain.MAX_LENGTH).sum() / seconds
                yield (
                    f"{name.upper()} epoch{variant}",
                    f"{ours / 1e3:,.0f}k tokens/s, {command.peak_gb:.1f} GB",
                    "plain PyTorch",
                    f"{rate / 1e3:,.1f}k tokens/s",
                    f"{ours / rate:.1f}",
                )
                if name == "cnn":
                    yield self._labelling(f"CNN{variant}", folder, "plain PyTorch", theirs)

    def baseline(self) -> Iterator[Row]:
        command, (folder,) = self._train("model=nbsvm")
        theirs = ask("fasttext", self.corpus.train, self.corpus.val.none(), self.corpus.test)
        right = np.mean(theirs.labelled.answers == self.corpus.test.targets)
        accuracy = Record.read(folder).metrics["test"]["accuracy"]
        yield (
            "NBSVM, whole command, cold cache",
            f"{command.seconds:.1f} s, {accuracy:.1%}, {command.peak_gb:.1f} GB",
            "fastText",
            f"{theirs.seconds:.1f} s, {right:.1%}",
            f"{theirs.seconds / command.seconds:.1f}",
        )
        yield self._labelling("NBSVM", folder, "fastText", theirs)

    def startup(self) -> Iterator[Row]:
        _, runs = self._train("-m", "model=cnn,nbsvm", "seed=1,2", "trainer.max_steps=5")
        first, second = (
            sum(Record.read(folder).seconds[stage] for stage in ("data", "prepare"))
            for folder in runs[:2]
        )
        yield _row("Second job of a sweep: data preparation", second, "the first job", first)
        repeats = 1 if self.quick else 5
        reference = median(run(*IMPORT_TORCH).seconds for _ in range(repeats))
        for work, words in {
            "`--help`": ["--help"],
            f"`compare`, {len(runs)} runs": ["compare", runs[0].parent],
            "`predict`, one sentence, CNN": ["predict", runs[0], "a fine film"],
            "`predict`, one sentence, NBSVM": ["predict", runs[-1], "a fine film"],
        }.items():
            seconds = median(run(*OURS, *words).seconds for _ in range(repeats))
            yield _row(work, seconds, "`import torch`", reference)

    def vectors(self) -> Iterator[Row]:
        from gensim.models import KeyedVectors

        path, loaded = GloVe().default_file(), []
        theirs = median_seconds(
            lambda: loaded.append(KeyedVectors.load_word2vec_format(path, no_header=True)), 1
        )
        words = loaded[0].index_to_key
        read_vectors(path, words)
        ours = median_seconds(lambda: read_vectors(path, words), 3)
        yield _row(f"GloVe's {len(words):,} words, a second time", ours, "gensim", theirs)

    def _train(self, *overrides: str) -> tuple[Finished, list[Path]]:
        """The real command, with a cold cache."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        words = [*overrides, *self.data, f"output_dir={folder}"]
        return run(*OURS, *words, SENTIMENT_LAB_CACHE=str(folder / "cache")), find_runs(folder)

    def _labelling(self, name: str, folder: Path, other: str, theirs: Answer) -> Row:
        model, texts = sentiment_lab.load(folder, device=self.device), self.corpus.test.texts
        ours = time_labelling(model.predict, texts).seconds
        return _row(
            f"Labelling {len(texts):,} raw texts, {name}", ours, other, theirs.labelled.seconds
        )


def _row(work: str, ours: float, other: str, theirs: float) -> Row:
    return work, f"{ours:.3g} s", other, f"{theirs:.3g} s", f"{theirs / ours:.1f}"
