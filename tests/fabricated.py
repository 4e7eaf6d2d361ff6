"""Finished runs without training: records and predictions of a chosen quality."""

import zlib

import numpy as np

from sentiment_lab.data.corpus import Split
from sentiment_lab.runs.predictions import write_predictions, write_texts
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.scores import score

LABELS = ("negative", "positive")
WORDS = ["the", "film", "was", "long", "and", "rather", "good", "dull", "plot", "cast"]


def make_split(rows, start=0, classes=2, words=20, text=""):
    random = np.random.default_rng(start)
    filler = " ".join(random.choice(WORDS, 4 * words))
    lengths = random.integers(1, len(filler) // 2, rows)
    ids = np.arange(start, start + rows)
    texts = [f"{text}{row} {filler[:length]}" for row, length in zip(ids, lengths, strict=True)]
    return Split(texts, random.integers(classes, size=rows), ids, lambda row: f"data.csv:{row + 2}")


VAL, TEST = make_split(400), make_split(800, start=400)


def answers(split, skill, random, classes=2):
    """Predictions whose errors partly follow the example and partly the draw."""
    shape = (len(split), classes)
    shared = np.random.default_rng(int(split.ids[0]) + 1).normal(size=shape)
    logits = skill * np.eye(classes)[split.targets] + 0.8 * shared + 0.6 * random.normal(size=shape)
    odds = np.exp(max(skill, 0.1) * logits)
    probabilities = (odds / odds.sum(1, keepdims=True)).astype(np.float32)
    return Predictions(split.ids, split.targets, probabilities.argmax(1), probabilities)


def make_run(
    root,
    model="cnn",
    seed=1,
    skill=1.5,
    settings=None,
    *,
    defaults=None,
    val=VAL,
    test=TEST,
    test_skill=None,
    scored=True,
    train="train",
    labels=LABELS,
    **fields,
):
    """Write a run under `root`. `settings` were typed, `defaults` came with the model."""
    settings = settings or {}
    number = len(list(root.glob("*-*")))
    folder = root / f"{number:03}-{model}"
    random = np.random.default_rng(zlib.crc32(repr((model, seed, settings)).encode()))
    splits = {"val": answers(val, skill, random, len(labels))}
    if scored:
        splits["test"] = answers(test, test_skill or skill, random, len(labels))
    overrides = [f"{key}={value}" for key, value in {"model": model, **settings}.items()]
    overrides.append(f"seed={seed}")
    choices = {"dataset": "reviews", "tokenizer": "word", "model": model, "logger": "csv"}
    choices |= {key: value for key, value in settings.items() if key in ("embedding", "tokenizer")}
    resolved = {"seed": seed, "output_dir": str(root), "score_test": scored}
    resolved |= {**(defaults or {}), **settings}
    described = {
        "status": "finished",
        "started": f"2025-01-01T{number // 60:02}:{number % 60:02}:00+00:00",
        "command": " ".join(["python -m sentiment_lab", *overrides]),
        "overrides": overrides,
        "choices": choices,
        "settings": {key: value for key, value in resolved.items() if key not in choices},
        "dataset": "reviews",
        "model": model,
        "labels": list(labels),
        "rows": {"train": 5000, "val": len(val), "test": len(test)},
        "fingerprints": {"train": train, "val": val.fingerprint, "test": test.fingerprint},
        "metrics": {name: score(labels, part) for name, part in splits.items()},
        "training": {"best_epoch": 3},
        "parameters": 1_234_567,
        "texts_per_second": 45_678.0,
        "seconds": {"fit": 12.3 + number},
    }
    Record(**described | fields).write(folder)
    write_predictions(folder, labels, splits)
    write_texts(root, val)
    write_texts(root, test)
    epochs = [
        f"{e},{0.7 / e},{0.4 + 0.02 * (e - 3) ** 2},{0.8 - 0.01 * abs(e - 3)}" for e in range(1, 6)
    ]
    (folder / "metrics.csv").write_text(
        "\n".join(["epoch,train_loss,val_loss,val_accuracy", *epochs])
    )
    return folder


def make_seeds(root, model, skill, **options):
    return [make_run(root, model, seed, skill, **options) for seed in (1, 2, 3)]


def make_folds(root, model, seed=1, folds=range(3), start=0, **options):
    for fold in folds:
        val, test = (make_split(100, start + 1000 * fold + offset) for offset in (0, 500))
        settings = {"dataset.folds": 3, "dataset.fold": fold}
        make_run(root, model, seed, settings=settings, val=val, test=test, **options)


def make_cross_validated(root, model, rows, skill=1.5, **options):
    """One run that answers each row once for test, and four times for validation, in no order."""
    run = make_run(root, model, skill=skill, val=rows, test=rows, folds=5, **options)
    record, random = Record.read(run), np.random.default_rng(list(model.encode()))
    splits = {
        name: answers(rows.take(random.permutation(times * len(rows)) % len(rows)), skill, random)
        for name, times in (("val", 4), ("test", 1))
        if name in record.metrics
    }
    record.metrics = {name: score(LABELS, part) for name, part in splits.items()}
    record.write(run)
    write_predictions(run, LABELS, splits)
    return run
