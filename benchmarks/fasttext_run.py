"""fastText with bigrams, 25 epochs and rate 0.5, on every core, from rows that are already read.

`python -m benchmarks.fasttext_run ROWS.json` prints what it measured as JSON.
"""

import json
import os
import sys
import time
from pathlib import Path

import fasttext

from benchmarks.regex_tokens import tokenize


def measure(path: Path) -> dict[str, float]:
    rows, lines = json.loads(path.read_text()), path.with_suffix(".txt")
    # fastText reads its file in order, and rows sorted by label would ruin it.
    pairs = sorted(zip(rows["train"], rows["train_labels"], strict=True), key=hash)
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(f"__label__{label} {' '.join(tokenize(text))}\n" for text, label in pairs)
    model = fasttext.train_supervised(
        str(lines), wordNgrams=2, epoch=25, lr=0.5, thread=os.cpu_count(), verbose=0
    )
    started = time.perf_counter()
    answers = model.predict([" ".join(tokenize(text)) for text in rows["test"]])[0]
    seconds = time.perf_counter() - started
    right = [a[0] == f"__label__{b}" for a, b in zip(answers, rows["test_labels"], strict=True)]
    return {"accuracy": sum(right) / len(right), "labelling_seconds": seconds}


if __name__ == "__main__":
    print(json.dumps(measure(Path(sys.argv[1]))))
