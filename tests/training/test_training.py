import json
import shutil

import numpy as np
import pytest
import yaml
from pytorch_lightning.callbacks import Timer
from reviews import make_reviews, nonce, write_csv
from sklearn import metrics
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import sentiment_lab
from sentiment_lab.cli.main import main
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.errors import UserError
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import Record, find_runs
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.scores import score
from sentiment_lab.tasks.calibration import softmax
from sentiment_lab.training.learners.neural import usual_epochs
from sentiment_lab.training.lightning.callbacks import best_epoch
from sentiment_lab.training.lightning.lazy_adam import LazyAdam
from sentiment_lab.training.lightning.module import SentimentModule


def test_the_best_epoch_is_saved_and_scored(train, monkeypatch):
    step = SentimentModule.training_step

    def misled_but_in_epoch_two(self, batch):
        inputs, labels = batch
        return step(self, (inputs, labels if self.current_epoch == 1 else 1 - labels))

    monkeypatch.setattr(SentimentModule, "training_step", misled_but_in_epoch_two)
    words = ("trainer.max_epochs=6", "optimizer.schedule=constant", "optimizer.lr=0.1")
    run = train(make_reviews(400), "model=bow", "batch_size=4", *words)
    record, epochs = Record.read(run), read_history(run)
    assert (record.training["best_epoch"], len(epochs)) == (2, 6)
    assert epochs[-1]["val_accuracy"] < 0.5 < record.metrics["val"]["accuracy"]
    assert record.metrics["val"]["accuracy"] == pytest.approx(epochs[1]["val_accuracy"])


def test_one_rare_row_does_not_choose_an_earlier_epoch(trained):
    scores = [0.70, 0.82, 0.80, 0.60]
    rows = [{"epoch": n, "val_f1": each, "val_loss": 1} for n, each in enumerate(scores, 1)]
    assert [best_epoch(rows, "f1", tolerance)["epoch"] for tolerance in (0, 0.02)] == [2, 3]
    words = "model=bow", "optimizer.lr=1e-12", "trainer.max_epochs=3"
    runs = (trained(*words, f"metric={metric}") for metric in ("accuracy", "macro_f1"))
    assert [Record.read(run).training["best_epoch"] for run in runs] == [1, 3]


def test_a_step_limit_within_the_first_epoch_still_gives_a_model(trained):
    assert Record.read(trained("trainer.max_steps=2")).training["best_epoch"] == 1


def test_a_time_limit_ends_training_with_the_rate_run_down(trained, monkeypatch):
    rates, step = [], LazyAdam.step

    def noting_the_rate(self, closure):
        rates.append(self.param_groups[0]["lr"])
        return step(self, closure)

    monkeypatch.setattr(LazyAdam, "step", noting_the_rate)
    monkeypatch.setattr(Timer, "time_elapsed", lambda *_: len(rates))  # a second for each step
    run = trained("trainer.max_time={seconds:22}", "trainer.max_epochs=1000", "optimizer.lr=0.01")
    assert (len(rates), len(read_history(run))) == (22, 5)
    assert max(rates) > 0.009 > 0.001 > rates[-1]


def test_the_config_holds_the_values_that_followed_from_the_data(trained):
    first = trained("model=cnn")
    config = yaml.safe_load((first / "config.yaml").read_text())
    assert (config["trainer"]["max_epochs"], config["min_count"]) == (usual_epochs(320, True), 1)
    assert main(["--config", str(first / "config.yaml")]) == 0
    again = max(find_runs(first.parent), key=lambda run: run.stat().st_mtime)
    assert again != first
    assert Record.read(again).metrics == Record.read(first).metrics


def test_training_stops_early(trained):
    run = trained("optimizer.lr=1e-12", "trainer.max_epochs=30", "early_stopping.patience=2")
    assert len(read_history(run)) == 3


def test_a_nan_loss_fails_the_run_and_is_never_ranked(cli, reviews_csv, tmp_path):
    answer = cli("-m", f"dataset.path={reviews_csv}", "optimizer=sgd", "optimizer.lr=0.1,1e30")
    good, bad = find_runs(tmp_path / "outputs")
    assert answer.status == 1
    assert Record.read(bad).status == "failed"
    assert "The loss became NaN" in answer.err
    (row,) = json.loads(cli("compare", "--format", "json").out)
    assert [tmp_path / run for run in row["runs"]] == [good]


@pytest.mark.parametrize("limit", ["null", 300])
def test_rows_sorted_by_label_train_as_well(train, limit):
    reviews = sorted(make_reviews(800), key=lambda review: review[1])
    record = Record.read(train(reviews, f"dataset.limit={limit}"))
    assert record.metrics["test"]["accuracy"] >= 0.95


def test_a_batch_larger_than_the_validation_set(train, tmp_path):
    val = write_csv(tmp_path / "val.csv", [(f"{t} too", y) for t, y in make_reviews(33, seed=3)])
    record = Record.read(train(make_reviews(400), f"dataset.val_path={val}", "batch_size=128"))
    assert np.sum(record.metrics["val"]["confusion"]) == 33


def test_a_seed_gives_the_same_alone_and_third_in_a_sweep(train):
    alone = Record.read(train(make_reviews(400), "seed=0"))
    first, _, third = map(Record.read, find_runs(train(make_reviews(400), "-m", "seed=2,1,0")))
    assert third.metrics == alone.metrics != first.metrics
    assert first.fingerprints == alone.fingerprints


def test_a_moved_run_predicts_without_its_data(train, tmp_path):
    moved = shutil.move(train(make_reviews(400)), tmp_path / "elsewhere")
    (tmp_path / "reviews.csv").unlink()
    assert sentiment_lab.load(moved).predict("great lovely superb")[0]["label"] == "positive"


def test_no_stale_cache_after_the_data_or_the_tokenizer_changes(train):
    def vocabulary(reviews, *words):
        return sentiment_lab.load(train(reviews, "model=nbsvm", *words)).classifier.vocabulary.words

    reviews = make_reviews(100)
    assert "great" in vocabulary(reviews)
    edited = [(text.replace("great", "Grand"), label) for text, label in reviews]
    assert "grand" in vocabulary(edited)
    assert "Grand" in vocabulary(edited, "tokenizer.lowercase=false")


@pytest.mark.parametrize("model", ["bow", "naive_bayes", "nbsvm", "svc"])
def test_class_weights_reach_the_loss(train, model):
    # "maybe" is mostly said of the common class, but it is all that the rare class ever says.
    texts = [("maybe", "rare")] * 100 + [("maybe", "usual")] * 250 + [("surely", "usual")] * 650
    reviews = [(f"{text} {nonce(row)}", label) for row, (text, label) in enumerate(texts)]
    words = [f"model={model}", "metric=macro_recall"] + ["optimizer.lr=0.1"] * (model == "bow")
    models = (
        sentiment_lab.load(train(reviews, *words, f"class_weights={w}"))
        for w in ("none", "balanced", "null")
    )
    raw = [m.labels[m.classifier.outputs(["maybe"]).logits.argmax()] for m in models]
    assert raw == ["usual", "rare", "rare"]


def test_a_threshold_moves_the_decision(trained):
    usual, strict = (
        sentiment_lab.load(trained("model=nbsvm", *words)).predict("great")[0]
        for words in ([], ["threshold=0.999"])
    )
    assert (usual["label"], strict["label"]) == ("positive", "negative")
    assert usual["probabilities"] == strict["probabilities"]


def test_naive_bayes_agrees_with_scikit_learn(trained, reviews_csv):
    corpus = Dataset(path=str(reviews_csv)).load()
    model = sentiment_lab.load(trained("model=naive_bayes", "min_count=1"))
    counter = CountVectorizer(binary=True, ngram_range=(1, 3), token_pattern=r"\w+")
    reference = MultinomialNB().fit(counter.fit_transform(corpus.train.texts), corpus.train.targets)
    expected = reference.predict_proba(counter.transform(corpus.test.texts))
    np.testing.assert_allclose(
        softmax(model.classifier.outputs(corpus.test.texts).logits), expected, atol=1e-3
    )


@pytest.mark.parametrize("classes", [2, 4])
def test_scores_agree_with_scikit_learn(classes):
    random = np.random.default_rng(0)
    probabilities = softmax(random.integers(0, 4, (300, classes)).astype(float))
    truth, predicted = random.integers(0, classes, 300), probabilities.argmax(axis=1)
    average = "binary" if classes == 2 else "macro"
    expected = {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "precision": metrics.precision_score(truth, predicted, average=average),
        "recall": metrics.recall_score(truth, predicted, average=average),
        "f1": metrics.f1_score(truth, predicted, average=average),
        "macro_recall": metrics.balanced_accuracy_score(truth, predicted),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
        "log_loss": metrics.log_loss(truth, probabilities),
    }
    if classes == 2:
        expected["roc_auc"] = metrics.roc_auc_score(truth, probabilities[:, 1])
    found = score(
        tuple("abcd"[:classes]), Predictions(np.arange(300), truth, predicted, probabilities)
    )
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_a_sigmoid_head_cannot_answer_for_two_labels_at_once(train):
    rows = [(text, ("a", "b", "a#b")[at % 3]) for at, (text, _) in enumerate(make_reviews(60))]
    with pytest.raises(UserError, match="one for each label"):
        train(rows, "dataset.label_separator='#'", "head.sigmoid=true")
