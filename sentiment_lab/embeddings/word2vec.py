"""Word2Vec, trained with gensim on the training and unlabelled texts."""

import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from sentiment_lab.cache import Arrays, cached, digest_texts, pack_words, unpack_words
from sentiment_lab.embeddings.sources import Pretrained, TrainingTexts
from sentiment_lab.errors import UserError
from sentiment_lab.settings import Count, Natural, NonNegative, Positive, Seed
from sentiment_lab.terminal import progress, say
from sentiment_lab.text.threads import cores

_DIM = 200
_TOKENS_TO_SEE = 10_000_000  # a small corpus needs more passes than a large one
_TEXTS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Word2Vec(Pretrained):
    """Vectors learned from the run's own texts; with `path`, those in that file instead."""

    algorithm: Literal["skipgram", "cbow"] = "skipgram"
    window: Count = 8
    negative: Natural = 5  # 0 uses hierarchical softmax
    subsample: NonNegative = 1e-4
    min_count: Count = 2
    lr: Positive = 0.025
    epochs: Count | None = None  # None: 5 to 30, by the corpus's size
    seed: Seed = 1  # its own, so that runs with different seeds share one cached result

    @property
    def reads_unlabelled(self) -> bool:
        """Whether unlabelled texts have any effect."""
        return not self.path

    def pretrained(self, words: list[str], texts: TrainingTexts) -> Arrays | None:
        """Train Word2Vec, or take an earlier result from the cache."""
        if self.path:
            return super().pretrained(words, texts)
        unlabelled = texts.unlabelled()
        settings = asdict(self) | {"dim": self.dim or _DIM, "freeze": None, "scale": None}
        key = [
            settings,
            texts.tokenizer.to_json(),
            texts.fingerprint,
            digest_texts(texts.train.words),  # changes if a user edits their tokenizer
            digest_texts(unlabelled),
        ]
        trained = cached("word2vec", key, lambda: self._train(texts, unlabelled))
        rows = {word: row for row, word in enumerate(unpack_words(trained["words"]))}
        found = [position for position, word in enumerate(words) if word in rows]
        return {
            "found": np.array(found, np.int64),
            "vectors": trained["vectors"][[rows[words[position]] for position in found]],
        }

    def _train(self, texts: TrainingTexts, unlabelled: list[str]) -> Arrays:
        from gensim.models import Word2Vec as Model
        from gensim.models.callbacks import CallbackAny2Vec

        if texts.train.counts.max(initial=0) < self.min_count:
            raise UserError(
                f"No word occurs {self.min_count} times, so Word2Vec has nothing to learn from. "
                "Lower embedding.min_count, or use more texts."
            )
        with tempfile.TemporaryDirectory() as folder:
            # From a file gensim trains without Python's lock, on every core.
            corpus = Path(folder, "corpus.txt")
            size = _write_corpus(corpus, texts, unlabelled)
            epochs = self.epochs or int(np.clip(_TOKENS_TO_SEE // size, 5, 30))
            say(f"Training Word2Vec: {epochs} passes over {size:,} tokens. The result is cached.")
            with progress(total=epochs, desc="Word2Vec", unit="pass") as bar:
                ticker = CallbackAny2Vec()
                ticker.on_epoch_end = lambda model: bar.update()
                model = Model(
                    corpus_file=str(corpus),
                    vector_size=self.dim or _DIM,
                    sg=int(self.algorithm == "skipgram"),
                    window=self.window,
                    negative=self.negative,
                    hs=int(self.negative == 0),
                    sample=self.subsample,
                    min_count=self.min_count,
                    alpha=self.lr,
                    epochs=epochs,
                    seed=self.seed,
                    workers=cores(),
                    callbacks=[ticker],
                )
        return {"words": pack_words(model.wv.index_to_key), "vectors": model.wv.vectors}


def _write_corpus(path: Path, texts: TrainingTexts, unlabelled: list[str]) -> int:
    """Write the texts as lines of tokens, and count the tokens."""
    size = len(texts.train.ids)
    with path.open("w", encoding="utf-8") as file:
        # Shuffled, because rows sorted by label would leave the vectors leaning to the last one.
        shuffled = texts.train.select(np.random.default_rng(0).permutation(len(texts.train)))
        file.writelines(" ".join(words) + "\n" for words in shuffled)
        for start in range(0, len(unlabelled), _TEXTS_AT_ONCE):
            tokens = texts.tokenizer(unlabelled[start : start + _TEXTS_AT_ONCE])
            file.writelines(" ".join(words) + "\n" for words in tokens)
            size += len(tokens.ids)
    return size
