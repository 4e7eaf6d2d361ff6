"""fastText with bigrams, 25 epochs and rate 0.5, as its guide has it, or with its autotune."""

import os
import random
from collections.abc import Iterable
from pathlib import Path

import fasttext

from benchmarks.peers import Fitted, Job, Rows
from benchmarks.peers.regex_tokens import tokenize

_EVERY_CORE = {"thread": os.cpu_count(), "verbose": 0}
SETTINGS = {"wordNgrams": 2, "epoch": 25, "lr": 0.5, **_EVERY_CORE}


def fit(job: Job, autotune_seconds: int = 0) -> Fitted:
    def lines(name: str, rows: Rows) -> str:
        return write_lines(job.folder / name, rows.texts, ([label] for label in rows.labels))

    settings = SETTINGS
    if autotune_seconds:
        settings = _EVERY_CORE | {
            "autotuneValidationFile": lines("val.txt", job.val),
            "autotuneDuration": autotune_seconds,
            "bucket": 2_000_000,  # its own default; a search over this can take over 23 GB
        }
    model = fasttext.train_supervised(lines("train.txt", job.train), **settings)
    return Fitted(lambda texts: [number(names[0]) for names in model.predict(spaced(texts))[0]])


def write_lines(path: Path, texts: list[str], labels: Iterable[list[int]]) -> str:
    """Shuffled, since fastText reads its file in order, and rows sorted by label would ruin it."""
    lines = [
        f"{''.join(f'__label__{label} ' for label in own)}{text}\n"
        for text, own in zip(spaced(texts), labels, strict=True)
    ]
    random.Random(0).shuffle(lines)
    path.write_text("".join(lines), "utf-8")
    return str(path)


def spaced(texts: list[str]) -> list[str]:
    return [" ".join(tokenize(text)) for text in texts]


def number(name: str) -> int:
    return int(name.removeprefix("__label__"))
