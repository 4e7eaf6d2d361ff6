"""fastText's one-against-all with bigrams, 25 epochs and rate 0.5, as its guide has it.

`python -m benchmarks.fasttext_labels ROWS.json` prints the test macro F1.
"""

import json
import os
import sys
from pathlib import Path

import fasttext
import numpy as np

from benchmarks.regex_tokens import tokenize

path = Path(sys.argv[1])
rows = json.loads(path.read_text("utf-8"))
with path.with_suffix(".txt").open("w", encoding="utf-8") as file:
    for text, labels in zip(*rows["train"], strict=True):
        print(*(f"__label__{label}" for label in labels), *tokenize(text), file=file)
model = fasttext.train_supervised(
    file.name, loss="ova", wordNgrams=2, epoch=25, lr=0.5, thread=os.cpu_count(), verbose=0
)


def answers(split):
    """Each label's probability and whether it is true, for each row."""
    texts, wanted = rows[split]
    given, truth = (np.zeros((len(texts), len(model.labels)), kind) for kind in (float, bool))
    found = model.predict([" ".join(tokenize(text)) for text in texts], k=-1)
    for row, (names, probabilities) in enumerate(zip(*found, strict=True)):
        given[row, [int(name.removeprefix("__label__")) for name in names]] = probabilities
        truth[row, wanted[row]] = True
    return given, truth


def f1(chosen, truth):
    return 2 * (chosen & truth).sum(axis=0) / (chosen.sum(axis=0) + truth.sum(axis=0))


(val, val_truth), (test, test_truth) = answers("val"), answers("test")
cuts = np.geomspace(0.001, 0.95, 60)
best = cuts[np.argmax([f1(val >= cut, val_truth) for cut in cuts], axis=0)]
print(f1(test >= best, test_truth).mean())
