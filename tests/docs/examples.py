"""Small made-up stand-ins for the reader's own files, and for what would be downloaded."""

import numpy as np
import pandas as pd
from reviews import CUES, WORDS, in_chinese, make_reviews

ROWS = 400  # the fewest that are not cross-validated
ANALOGY = "king queen man woman"  # for `neighbors`


def labelled(seed, rows=ROWS, classes=2):
    table = pd.DataFrame(make_reviews(rows, classes, seed), columns=["text", "label"])
    table["product"] = np.resize(["lamp", "desk", "chair", "sofa", "rug"], rows)
    table["created"] = pd.date_range("2025-03-01", periods=rows, freq="2h")
    return table


TABLES = {
    "reviews.csv": lambda: labelled(0),
    "march.csv": lambda: labelled(1),
    "new.csv": lambda: labelled(2).drop(columns="label"),
}


def provide(path):
    """Write the reader's file of that name, if it is missing and there is such an example."""
    if path.name in TABLES and not path.exists():
        TABLES[path.name]().to_csv(path, index=False)
    elif path.name == "CrawlerToBooking":  # of a clone
        for number, (text, label) in enumerate(in_chinese(make_reviews(ROWS))):
            _write(path / f"{label}Reviews/旅店{number}.txt", [text])


def fill_in(sheet):
    """Label a sheet from `suggest`, as its reader would."""
    table = pd.read_csv(sheet)
    is_positive = table["text"].str.contains("|".join(CUES["positive"]))
    table.assign(label=np.where(is_positive, "positive", "negative")).to_csv(sheet, index=False)


def write_downloads(folder):
    """Fill a data folder with the built-in corpora and GloVe, each laid out like the real one."""
    chance, words = np.random.default_rng(0), [*WORDS, *ANALOGY.split()]
    vectors = (" ".join([word, *map(str, chance.normal(size=50))]) for word in words)
    _write(folder / "glove.6B.50d.txt", vectors)
    films = labelled(3)
    films.loc[:9, "text"] += f" {ANALOGY}"
    films.to_csv(folder / "rotten_tomatoes.csv", index=False)
    names = {"label": "airline_sentiment", "product": "airline", "created": "tweet_created"}
    labelled(4, classes=3).rename(columns=names).to_csv(folder / "Tweets.csv", index=False)
    for seed, (split, rows) in enumerate({"train": 200, "dev": 50, "test": 50}.items(), 10):
        texts = labelled(seed, rows, classes=3)["text"]
        grades = np.resize([0, 4, 2, 1, 3, 2], rows)
        _write(folder / f"sst5/{split}.txt", map("{} ||| {}".format, grades, texts))
        emotions = np.resize(["2", "15,18", "27"], rows)
        lines = map("{}\t{}\tid{}".format, texts, emotions, texts.index)
        _write(folder / f"goemotions/{split}.tsv", lines)
    for seed, half in enumerate(("train", "test"), 20):
        for number, (text, label) in enumerate(make_reviews(200, seed=seed)):
            rating = 1 if label == "negative" else 10
            _write(folder / f"aclImdb/{half}/{label[:3]}/{number}_{rating}.txt", [text])


def _write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines), "utf-8")
