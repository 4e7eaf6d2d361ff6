"""`experiment=auto` against its own best default model, and fastText's autotune in the same time.

Each corpus is first written as one CSV file, as a user would have it. Scores are test accuracy.
"""

import argparse
import csv
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import fasttext
import numpy as np
from scipy.stats import binomtest

import sentiment_lab
from benchmarks.fasttext_run import predict, write_lines
from benchmarks.measuring import OURS, load, print_markdown, run
from sentiment_lab.runs.record import Record, find_runs

HEADER = ("Corpus", "Minutes", "Ranked by", "auto", "Best default", "p", "fastText", "p")


def as_file(name: str, folder: Path) -> Path:
    corpus, path = load(f"dataset={name}"), folder / f"{name}.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(["text", "label"])
        for split in (corpus.train, corpus.val, corpus.test):
            names = (corpus.labels[label] for label in split.targets)
            csv.writer(file).writerows(zip(split.texts, names, strict=True))
    return path


def autotuned(data: str, folder: Path, minutes: float, threads: int, buckets: int) -> list[int]:
    corpus = load(data)
    train, val = (
        write_lines(folder / name, split.texts, split.targets.tolist())
        for name, split in (("train.txt", corpus.train), ("val.txt", corpus.val))
    )
    model = fasttext.train_supervised(
        train,
        autotuneValidationFile=val,
        autotuneDuration=round(60 * minutes),
        thread=threads,
        verbose=0,
        **({"bucket": buckets} if buckets else {}),
    )
    return predict(model, corpus.test.texts)


def compare(name: str, folder: Path, minutes: float, threads: int, buckets: int) -> list[str]:
    """The two run side by side, each on `threads` cores."""
    data = f"dataset.path={as_file(name, folder)}"
    corpus, words = load(data), [data, f"budget_minutes={minutes}", f"output_dir={folder}"]
    with ProcessPoolExecutor(1) as pool:  # autotune holds on to many gigabytes until it exits
        labelled = pool.submit(autotuned, data, folder, minutes, threads, buckets)
        ours = run(*OURS, "experiment=auto", *words, OMP_NUM_THREADS=str(threads))
        theirs = np.equal(labelled.result(), corpus.test.targets)
    chosen = Path(ours.output.splitlines()[-1])
    records = {each: Record.read(each) for each in find_runs(chosen.parent)}
    metric = records[chosen].metric
    defaults = [
        each for each, record in records.items()
        if record.status == "finished" and each.name.partition("_")[2] == record.model != "ensemble"
    ]  # fmt: skip
    default = max(defaults, key=lambda each: records[each].metrics["val"][metric])
    auto, single = (
        sentiment_lab.load(each).probabilities(corpus.test.texts).argmax(axis=1)
        == corpus.test.targets
        for each in (chosen, default)
    )
    return [
        name,
        f"{ours.seconds / 60:.1f}",
        metric,
        f"{100 * auto.mean():.1f}",
        f"{100 * single.mean():.1f} ({records[default].model})",
        mcnemar(auto, single),
        f"{100 * theirs.mean():.1f}",
        mcnemar(auto, theirs),
    ]


def mcnemar(one: np.ndarray, other: np.ndarray) -> str:
    differing = int((one != other).sum())
    return f"{binomtest(int((one > other).sum()), differing).pvalue if differing else 1:.3f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.auto", description=__doc__)
    parser.add_argument(
        "corpora", nargs="*", default=["rotten_tomatoes", "tweets", "hotel_zh", "sst5"]
    )
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--threads", type=int, default=1, help="for each side: half of the cores")
    parser.add_argument("--buckets", type=int, default=0, help="for fastText, if memory runs out")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        limits = arguments.minutes, arguments.threads, arguments.buckets
        print_markdown(
            HEADER, (compare(name, Path(scratch), *limits) for name in arguments.corpora)
        )
