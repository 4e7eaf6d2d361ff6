"""How far `summarize` is from the true shares, beside counting the model's labels.

python -m benchmarks.shares samples   # 500 samples whose true shares range from 10% to 90%
python -m benchmarks.shares groups    # each airline and day of tweets
python -m benchmarks.shares memory    # a quarter of a million rows, and a million
python -m benchmarks.shares samples --rows 300 model=probe

The model trains on a random 70% of a corpus. The texts to summarize come from the other 30%.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import sentiment_lab
from benchmarks.measuring import OURS, Finished, print_markdown, run
from benchmarks.small import table_of
from sentiment_lab.data.builtin import BUILTINS

SAMPLES, SIZE = 500, 300


def trained(table: pd.DataFrame, seed: int, arguments: argparse.Namespace):
    """A run, and the rows that it has not seen."""
    learned = table.sample(frac=0.7, random_state=seed)
    words = ["model=nbsvm", *arguments.overrides, f"output_dir={arguments.folder}"]
    folder = sentiment_lab.train(words, data=learned[["text", "label"]][: arguments.rows])
    rest = table.drop(learned.index)
    return folder, rest[~rest["text"].isin(learned["text"])]


def summarize(folder: Path, table: pd.DataFrame, by: str) -> Finished:
    table.to_csv(file := folder.parent / "texts.csv", index=False)
    return run(*OURS, "summarize", folder, "--input", file, "--by", by, "--format", "json")


def compared(folder: Path, table: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each group and label, with the errors in points."""
    truth = pd.crosstab(table[by], table["label"], normalize="index")
    found = pd.DataFrame(
        {"group": name, "rows": group["rows"], "label": label, **share}
        | {"counted": group["counted"][label], "true": truth.loc[name, label]}
        for group in json.loads(summarize(folder, table, by).output)
        for name in group["group"].values()
        for label, share in group["shares"].items()
    )
    return found.assign(
        counting=100 * (found["counted"] - found["true"]).abs(),
        corrected=100 * (found["estimate"] - found["true"]).abs(),
        covered=found["true"].between(found["low"], found["high"]),
        width=100 * (found["high"] - found["low"]),
    )


def drawn(pool: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Samples with 10% to 90% of negative texts. The other classes share the rest at random."""
    random, parts = np.random.default_rng(seed), []
    classes = [rows for _, rows in pool.reset_index().groupby("label").indices.items()]
    for negative in np.linspace(0.1, 0.9, SAMPLES):
        shares = np.r_[negative, (1 - negative) * random.dirichlet([1] * (len(classes) - 1))]
        counts = np.diff(np.r_[0, (SIZE * shares.cumsum()).round()]).astype(int)
        parts += [random.choice(*pair, replace=False) for pair in zip(classes, counts, strict=True)]
    names = [f"s{number}" for number in range(SAMPLES)]
    return pool.iloc[np.concatenate(parts)].assign(sample=np.repeat(names, SIZE))


def samples(arguments: argparse.Namespace) -> None:
    def row(corpus: str, seed: int) -> list[object]:
        folder, pool = trained(table_of(corpus), seed, arguments)
        found = compared(folder, drawn(pool, seed), "sample")
        means = [f"{found[name].mean():.1f}" for name in ("counting", "corrected", "width")]
        by_class = found.groupby("label")["covered"].mean()
        return [corpus, seed, *means, ", ".join(f"{share:.1%}" for share in by_class)]

    print_markdown(
        [
            "Corpus",
            "Split",
            "Error of counting",
            "Corrected",
            "Interval's width",
            "Covers, by class",
        ],
        (row(corpus, seed) for corpus in arguments.corpora for seed in range(arguments.splits)),
    )


def tweets() -> pd.DataFrame:
    table = pd.read_csv(BUILTINS["tweets"].locate()).rename(columns={"airline_sentiment": "label"})
    return table[["text", "label", "airline"]].assign(day=table["tweet_created"].str[:10])


def groups(arguments: argparse.Namespace) -> None:
    folder, pool = trained(tweets(), 0, arguments)
    found = pd.concat(compared(folder, pool, by) for by in ("airline", "day"))
    print_markdown(
        ["Group", "Texts", "Error of counting", "Corrected", "Intervals that cover"],
        (
            [name, own["rows"].iloc[0]]
            + [f"{own[error].mean():.1f}" for error in ("counting", "corrected")]
            + [f"{own['covered'].sum()} of {len(own)}"]
            for name, own in found.groupby("group", sort=False)
        ),
    )


def memory(arguments: argparse.Namespace) -> None:
    folder, pool = trained(tweets(), 0, arguments)
    for rows in (250_000, 1_000_000):
        table = pool.sample(rows, replace=True, random_state=0)
        table["text"] += [f" {row:x}" for row in range(rows)]  # no two alike
        done = summarize(folder, table, "airline")
        print(f"{rows:,} rows: {done.seconds:.0f} s, {1000 * done.peak_gb:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["samples", "groups", "memory"])
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--corpora", nargs="+", default=["tweets", "hotel_zh"])
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--rows", type=int, help="train on only so many")
    with tempfile.TemporaryDirectory() as scratch:
        given = parser.parse_intermixed_args(namespace=argparse.Namespace(folder=scratch))
        globals()[given.what](given)
