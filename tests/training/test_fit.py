"""The core, small files, and refits."""

import json
import os
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
import torch
from reviews import make_reviews, noisy_reviews, nonce, write_csv

import sentiment_lab
from sentiment_lab.cache import in_memory
from sentiment_lab.config.compose import resolve
from sentiment_lab.config.resolved import build_learner
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.data.names import SUGGESTED
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.record import Record, find_runs
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.training.fit import fit

LABELS = ("negative", "positive")


def rows_of(reviews):
    texts, labels = zip(*reviews, strict=True)
    return Split(list(texts), np.array(list(map(LABELS.index, labels))), np.arange(len(texts)), str)


def in_folds(rows):
    return Corpus("rows", LABELS, rows, rows.none(), rows.none(), folds=np.arange(len(rows)) % 5)


def fitted(model, corpus):
    with in_memory():
        task = Classification.of(corpus.labels, corpus.train.targets, "accuracy")
        return fit(build_learner(resolve({"model": model})), corpus, task)


@pytest.mark.parametrize("model", ["nbsvm", "mean"])
def test_soft_targets_and_other_columns_fit_in_memory(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = rows_of(make_reviews(400))
    soft = 0.1 + 0.8 * np.eye(2, dtype=np.float32)[rows.targets]
    rows = replace(rows, targets=soft, columns={"number": list(range(400))})
    train, val = rows.take(np.arange(350)), rows.take(np.arange(350, 400))
    corpus, random = Corpus("rows", LABELS, train, val, rows.none()), torch.get_rng_state()
    found = fitted(model, corpus)
    assert (found.val.predicted == found.val.truth).all()
    assert found.model.probabilities(val.texts).max(axis=1).mean() == pytest.approx(0.88, abs=0.04)
    assert val.columns["number"][0] == 350 and corpus.labelled().columns == rows.columns
    assert not os.listdir(tmp_path) and torch.equal(random, torch.get_rng_state())  # noqa: PTH208


@pytest.mark.parametrize("model", ["nbsvm", "mean"])
def test_no_label_of_a_fold_reaches_its_answers(model):
    rows = rows_of(noisy_reviews([20, 20]))
    own = np.arange(40) % 5 == 2
    flipped = replace(rows, targets=np.where(own, 1 - rows.targets, rows.targets))
    first, second = (fitted(model, in_folds(each)) for each in (rows, flipped))
    np.testing.assert_array_equal(first.test.probabilities[own], second.test.probabilities[own])
    assert not np.allclose(first.test.probabilities[~own], second.test.probabilities[~own])
    inner = first.val.folds == 2
    np.testing.assert_array_equal(first.val.probabilities[inner], second.val.probabilities[inner])
    assert not own[first.val.ids[inner]].any()


@dataclass
class Trainer:
    folder: object

    def __call__(self, reviews, *words):
        path = write_csv(self.folder / "reviews.csv", reviews)
        return sentiment_lab.train([f"dataset.path={path}", "output_dir=outputs", *words])


@pytest.fixture
def train(tmp_path, cli):
    return Trainer(tmp_path)


def marked(reviews):
    """Each text with a word of its own, which a model knows only if it learned that row."""
    return [(f"{text} {nonce(row)}", label) for row, (text, label) in enumerate(reviews)]


def learned(run, rows):
    words = sentiment_lab.load(run).classifier.vocabulary.index
    return sum(nonce(row) in words for row in range(rows))


def test_a_small_file_is_one_run_that_scores_and_learns_every_row(train, cli):
    run = train(marked(noisy_reviews([15, 15])), "model=nbsvm", "min_count=1")
    record = Record.read(run)
    assert (record.folds, np.sum(record.metrics["test"]["confusion"]), learned(run, 30)) == (
        5,
        30,
        30,
    )
    low, high = record.metrics["test"]["intervals"]["accuracy"]
    assert high - low > 0.2
    assert len(json.loads(cli("compare", "--format", "json").out)) == 1
    assert sorted(pd.read_parquet(run / "splits.parquet")["fold"].value_counts()) == [6] * 5
    assert cli("report").status == 0
    assert "trained on all 30" in cli("evaluate", run, "--input", "reviews.csv").err


def test_folds_say_that_a_files_early_stopping_has_no_effect(cli, tmp_path):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    (tmp_path / "mine/experiment/patient.yaml").write_text(
        "# @package _global_\nearly_stopping:\n  patience: 9\n"
    )
    data = f"dataset.path={write_csv(tmp_path / 'few.csv', noisy_reviews([15, 15]))}"
    words = ("--config-dir", "mine", data, "model=mean", "trainer.max_epochs=1")
    assert "early_stopping.patience had no effect" in cli(*words, "experiment=patient").err
    assert "no effect" not in cli(*words).err


def test_random_labels_give_no_confidence_and_still_an_explanation(train):
    model = sentiment_lab.load(train(noisy_reviews([15, 15], clarity=0), "model=nbsvm"))
    new = [text for text, _ in noisy_reviews([100, 100], seed=1)]
    assert model.probabilities(new).max() < 0.9
    assert any(word["weight"] for word in model.predict(new[0], explain=True)[0]["explanation"])


@pytest.mark.parametrize("model", ["naive_bayes", "nbsvm", "svc", "mean"])
@pytest.mark.parametrize("counts", [[2, 2], [2, 20], [9, 9, 2]])
def test_classes_of_two_rows_train(train, model, counts):
    run = train(
        noisy_reviews(counts), f"model={model}", *["trainer.max_epochs=1"] * (model == "mean")
    )
    assert np.sum(Record.read(run).metrics["test"]["confusion"], axis=1).sum() == sum(counts)


@pytest.mark.parametrize("words", ["dataset.test_share=0.2", "dataset.cross_validate=false"])
def test_a_plain_split_can_be_asked_for(train, words):
    run = train(noisy_reviews([30, 30]), "model=nbsvm", words)
    splits = pd.read_parquet(run / "splits.parquet")
    assert splits["split"].value_counts().to_dict() == Record.read(run).rows
    stored = read_predictions(run, LABELS)["test"].ids
    assert sorted(splits["id"][splits["split"] == "test"]) == sorted(stored)


def test_a_search_on_a_small_file_chooses_within_each_fold(train):
    sweep = train(
        noisy_reviews([25, 25], clarity=0.2), "-m", "search=naive_bayes", "search.trials=6"
    )
    runs = find_runs(sweep)
    (winner,) = (run for run in runs if "test" in Record.read(run).metrics)
    test, vals = (
        read_predictions(winner, LABELS)["test"],
        [read_predictions(r, LABELS)["val"] for r in runs],
    )
    from_others = 0
    for fold in range(5):
        scores = [(val.truth == val.predicted)[val.folds == fold].mean() for val in vals]
        if (best := runs[np.argmax(scores)]) != winner and scores.count(max(scores)) == 1:
            theirs = read_predictions(best, LABELS, "withheld.parquet")["test"]
            own = test.folds == fold
            np.testing.assert_array_equal(test.probabilities[own], theirs.probabilities[own])
            from_others += 1
    assert from_others


@pytest.mark.parametrize("model", ["nbsvm", "cnn"])
def test_a_refit_learns_every_row_and_keeps_the_held_out_scores(train, cli, model):
    reviews, words = marked(noisy_reviews([200, 200])), [f"model={model}", "min_count=1"]
    plain, again = train(reviews, *words), train(reviews, *words, "refit=true")
    assert (learned(plain, 400), learned(again, 400)) == (320, 400)
    assert Record.read(again).metrics == Record.read(plain).metrics
    assert (Record.read(plain).refit, Record.read(again).refit) == (False, True)
    assert sentiment_lab.load(again).calibration == sentiment_lab.load(plain).calibration
    assert "trained on all 400" in cli("evaluate", again, "--input", "reviews.csv").err


def test_a_search_refits_only_its_winner(train):
    words = ["-m", "search=naive_bayes", "search.trials=3", "min_count=1", "refit=true"]
    runs = find_runs(train(marked(noisy_reviews([200, 200])), *words))
    found = sorted((Record.read(run).refit, learned(run, 400)) for run in runs)
    assert found == [(False, 320), (False, 320), (True, 400)]


def test_a_recipe_refits_the_members_of_its_ensemble(train, tmp_path):
    (tmp_path / "mine/experiment").mkdir(parents=True)
    steps = "steps:\n  a: model=nbsvm\n  b: model=naive_bayes\n  both: ensemble\n"
    (tmp_path / "mine/experiment/two.yaml").write_text(steps)
    write_csv(tmp_path / "reviews.csv", marked(noisy_reviews([200, 200])))
    words = "experiment=two dataset.path=reviews.csv min_count=1"
    plain, again = (
        sentiment_lab.train(w, config_dir="mine") for w in (words, f"{words} refit=true")
    )
    assert Record.read(again).metrics == Record.read(plain).metrics
    assert Record.read(again).refit
    assert all(
        learned(member.folder, 400) == 400
        for member in sentiment_lab.load(again).classifier.members
    )


def test_a_run_opens_with_what_it_trains(cli, reviews_csv):
    said = cli(f"dataset.path={reviews_csv}", "trainer.max_epochs=1", "trainer.accelerator=cpu").err
    (line,) = (line for line in said.splitlines() if line.startswith("Model"))
    for part in ("cnn+ratios", "word tokens", "random vectors of 100", "parameters on cpu"):
        assert part in line


def test_picked_rows_count_in_no_share_and_no_score(cli):
    rows = [(*row, "random") for row in noisy_reviews([10, 40])]
    rows += [(*row, "picked") for row in noisy_reviews([50, 0], seed=1)]
    pd.DataFrame(rows, columns=["text", "label", SUGGESTED]).to_csv("sheet.csv", index=False)
    model = sentiment_lab.load(sentiment_lab.train("model=nbsvm dataset.path=sheet.csv"))
    assert (model.task.shares, model.task.metric) == ((0.2, 0.8), "macro_f1")
    found = cli("evaluate", "outputs", "--input", "sheet.csv", "--all-rows", "--format", "json")
    assert json.loads(found.out)["rows"] == 50


def test_copies_are_no_further_evidence(train):
    reviews = noisy_reviews([30, 30], clarity=0.3)
    retweets = [(f"RT @{nonce(n)}: {text}", label) for n in range(10) for text, label in reviews]
    once, often = (Record.read(train(rows, "model=naive_bayes")) for rows in (reviews, retweets))
    assert often.folds == 5
    widths = [np.ptp(each.metrics["test"]["intervals"]["accuracy"]) for each in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.2)
    assert often.metrics["test"]["log_loss"] < 0.72
