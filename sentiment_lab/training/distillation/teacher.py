"""A finished run as a teacher: its answers, its words, and the texts that it has seen."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import regex

from sentiment_lab.data.corpus import Corpus
from sentiment_lab.data.duplicates import has_copy_among, text_hashes
from sentiment_lab.errors import UserError
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.models.classifier import Classifier, TokenClassifier
from sentiment_lab.models.transformer import TransformerClassifier
from sentiment_lab.runs.predictions import read_texts
from sentiment_lab.runs.record import RECORD_FILE, Record
from sentiment_lab.runs.rows import Hashes, read_seen
from sentiment_lab.runs.run import Run
from sentiment_lab.training.learners.cached import CachedProbe

_ENCODER_FILE = "config.json"  # as Hugging Face saves it
_MOST_WORDS = 25_000
_RARE_SCRIPT = 0.05  # of the letters
_TEXTS_SAMPLED = 2_000
_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]*")


@dataclass(frozen=True)
class Teacher:
    """A run's model, whose encoders read through the vector cache."""

    run: Run
    model: Model
    seen: Hashes  # of the texts that it has learned from

    @classmethod
    def load(cls, folder: Path, allow_code: Path | None = None) -> Self:
        """The teacher in a run's folder. `allow_code` is the folder of the user's own classes."""
        run = Run(folder, Record.read(folder))
        if (seen := read_seen(folder)) is None:
            raise UserError(
                f"It cannot be known which texts '{folder}' has learned from, so its student "
                "could not be scored fairly. Repeat that run, and name the new one as teacher."
            )
        model = Model.load(folder / MODEL_FOLDER, allow_code, device=None)
        return cls(run, _through_cache(model, encoders_in(folder)), seen)

    def words(self, texts: Sequence[str]) -> list[str]:
        """The commonest words of its vocabulary that are written in the script of these texts."""
        sample = "".join(texts[:: len(texts) // _TEXTS_SAMPLED + 1])
        letters = Counter(map(_script, filter(str.isalpha, sample)))
        scripts = {name for name, n in letters.items() if n >= _RARE_SCRIPT * letters.total()}
        known = dict.fromkeys(_vocabulary(self.model.classifier))
        fitting = (w for w in known if _LETTERS.fullmatch(w) and _script(w[0]) in scripts)
        return list(islice(fitting, _MOST_WORDS))

    def rows_seen(self, corpus: Corpus) -> int:
        """How many of the rows that would score a student it has seen, or copies of them.

        A supplied test row that is also among the student's own training rows does not count:
        every run leaves those out of `test_unseen`.
        """
        if corpus.folds is not None:
            return int(has_copy_among(corpus.scored("test").texts, self.seen).sum())
        texts = corpus.val.texts + corpus.test.texts
        seen = has_copy_among(texts, self.seen)
        # Its own validation rows chose its epoch and its calibration.
        own = self.run.record.fingerprints["val"]
        if own != corpus.val.fingerprint and (val := read_texts(self.run.folder, own)) is not None:
            hashes = text_hashes(val["text"].to_pylist())
            seen[len(corpus.val) :] |= has_copy_among(corpus.test.texts, hashes)
        return int(np.sum(seen & ~has_copy_among(texts, corpus.train.hashes)))


def encoders_in(run: Path) -> dict[Path, dict[str, Any]]:
    """By the folder of each pretrained encoder in a run's model, its `name` and its `revision`."""
    members = enumerate(Record.read(run).training.get("members", ()), 1)
    sources = {run / MODEL_FOLDER / str(number): Path(member) for number, member in members}
    found = {}
    for saved, source in (sources or {run / MODEL_FOLDER: run}).items():
        if (saved / _ENCODER_FILE).is_file():
            # An ensemble outlives its runs, and then only its own copy of the encoder is known.
            is_there = (source / RECORD_FILE).is_file()
            settings = Run(source, Record.read(source)).settings if is_there else {}
            name = settings.get("model.name") or str(saved)
            found[saved] = {"name": name, "revision": settings.get("model.revision")}
    return found


def _through_cache(model: Model, encoders: dict[Path, dict[str, Any]]) -> Model:
    classifier = model.classifier
    if isinstance(classifier, Ensemble):
        members = [_through_cache(member, encoders) for member in classifier.members]
        return replace(model, classifier=replace(classifier, members=members))
    if isinstance(classifier, TransformerClassifier) and model.folder in encoders:
        return replace(model, classifier=CachedProbe(classifier, encoders[model.folder]["name"]))
    return model


def _vocabulary(classifier: Classifier) -> Iterator[str]:
    """The commonest first, as far as that is known."""
    if isinstance(classifier, Ensemble):
        members = (member.classifier for member in classifier.members)
        for each in sorted(members, key=lambda each: not isinstance(each, TransformerClassifier)):
            yield from _vocabulary(each)
    elif isinstance(classifier, TransformerClassifier):
        tokenizer = classifier.tokenizer
        yield from map(str.strip, tokenizer.batch_decode([[at] for at in range(len(tokenizer))]))
    elif isinstance(classifier, TokenClassifier):
        yield from classifier.vocabulary.words


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
