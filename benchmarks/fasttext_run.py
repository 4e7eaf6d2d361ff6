"""fastText with bigrams, 25 epochs and rate 0.5, on every core, from rows that are already read.

`python -m benchmarks.fasttext_run ROWS.json` prints what it measured as JSON.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import fasttext

from benchmarks.regex_tokens import tokenize


def write_lines(path: Path, texts: list[str], labels: list[int]) -> str:
    # fastText reads its file in order, and rows sorted by label would ruin it.
    pairs = sorted(zip(texts, labels, strict=True), key=hash)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"__label__{label} {' '.join(tokenize(text))}\n" for text, label in pairs)
    return str(path)


def predict(model: Any, texts: list[str]) -> list[int]:
    answers = model.predict([" ".join(tokenize(text)) for text in texts])[0]
    return [int(answer[0].removeprefix("__label__")) for answer in answers]


def measure(path: Path) -> dict[str, float]:
    rows = json.loads(path.read_text())
    lines = write_lines(path.with_suffix(".txt"), rows["train"], rows["train_labels"])
    model = fasttext.train_supervised(
        lines, wordNgrams=2, epoch=25, lr=0.5, thread=os.cpu_count(), verbose=0
    )
    started = time.perf_counter()
    answers = predict(model, rows["test"])
    seconds = time.perf_counter() - started
    right = [a == b for a, b in zip(answers, rows["test_labels"], strict=True)]
    return {"accuracy": sum(right) / len(right), "labelling_seconds": seconds}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]))))
