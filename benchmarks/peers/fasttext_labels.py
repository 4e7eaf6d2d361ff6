"""fastText's one-against-all, with a threshold for each label that is chosen on validation."""

import fasttext
import numpy as np

from benchmarks.peers import Fitted, Job
from benchmarks.peers.fasttext import SETTINGS, number, spaced, write_lines


def fit(job: Job, labels: int) -> Fitted:
    lines = write_lines(job.folder / "train.txt", *job.train)
    model = fasttext.train_supervised(lines, loss="ova", **SETTINGS)

    def probabilities(texts: list[str]) -> np.ndarray:
        given = np.zeros((len(texts), labels))
        for row, names, found in zip(given, *model.predict(spaced(texts), k=-1), strict=True):
            row[list(map(number, names))] = found
        return given

    def f1(chosen: np.ndarray) -> np.ndarray:
        return 2 * (chosen & truth).sum(axis=0) / (chosen.sum(axis=0) + truth.sum(axis=0))

    truth = np.array([[label in own for label in range(labels)] for own in job.val.labels])
    val, cuts = probabilities(job.val.texts), np.geomspace(0.001, 0.95, 60)
    best = cuts[np.argmax([f1(val >= cut) for cut in cuts], axis=0)]
    return Fitted(lambda texts: (probabilities(texts) >= best).tolist())
