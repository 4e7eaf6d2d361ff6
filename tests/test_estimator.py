import json
import os
import pickle
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from reviews import make_reviews, mixed_reviews, nonce, options, rated_reviews
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import sentiment_lab
from sentiment_lab import SentimentClassifier
from sentiment_lab.config.compose import resolve
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record

TEXTS, LABELS = map(list, zip(*make_reviews(400), strict=True))
NEW = ["great lovely superb room", "awful rude dirty room"]


@pytest.mark.parametrize("model", options("model"))
def test_every_model_fits_saves_and_leaves_no_file(model, tmp_path, monkeypatch, request, cli):
    overrides = {}
    if "name" in resolve({"model": model})["model"]:
        overrides = {"model.name": str(request.getfixturevalue("tiny_encoder"))}
        overrides |= {"optimizer.lr": 0.003} if model == "transformer" else {}
    monkeypatch.setenv("SENTIMENT_LAB_CACHE", str(tmp_path / "cache"))
    classifier = SentimentClassifier(model, overrides).fit(TEXTS, LABELS)
    assert not os.listdir(tmp_path)  # noqa: PTH208
    assert list(classifier.predict(NEW)) == ["positive", "negative"]
    expected = classifier.predict_proba(NEW)
    unpickled = pickle.loads(pickle.dumps(classifier))
    np.testing.assert_allclose(unpickled.predict_proba(NEW), expected, atol=1e-5)
    loaded = sentiment_lab.load(classifier.save("saved"))
    np.testing.assert_allclose(loaded.probabilities(NEW), expected, atol=1e-5)
    assert "positive" in cli("predict", "saved", NEW[0]).out


# The others feed it tables of numbers.
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learns_checks(check):
    getattr(estimator_checks, check)("SentimentClassifier", SentimentClassifier("nbsvm"))


@pytest.mark.parametrize(
    "check",
    [
        "check_fit_score_takes_y",
        "check_estimators_overwrite_params",
        "check_estimators_fit_returns_self",
        "check_dont_overwrite_parameters",
        "check_dict_unchanged",
        "check_estimators_pickle",
        "check_pipeline_consistency",
        "check_fit_idempotent",
        "check_fit_check_is_fitted",
        "check_methods_subset_invariance",
        "check_methods_sample_order_invariance",
        "check_classifiers_one_label",
        "check_classifiers_regression_target",
        "check_supervised_y_2d",
        "check_requires_y_none",
    ],
)
def test_scikit_learns_checks_with_their_numbers_spelled_as_texts(check, monkeypatch):
    def spelled(X):
        table = np.asarray(X).reshape(len(np.asarray(X)), -1)
        return [" ".join(nonce(int(abs(2 * value))) for value in row) for row in table]

    monkeypatch.setattr("sentiment_lab.estimator._texts", spelled)
    getattr(estimator_checks, check)("SentimentClassifier", SentimentClassifier("nbsvm"))


@pytest.mark.parametrize("values", [[10, 9], [True, False], ["good", "bad"], [1.0, -1.0]])
def test_labels_come_back_as_they_were_given(values):
    labels = pd.Series([values[label == "negative"] for label in LABELS])
    classifier = SentimentClassifier("naive_bayes").fit(pd.Series(TEXTS), labels)
    found = classifier.predict(NEW)
    assert found.tolist() == values and type(found.tolist()[0]) is type(values[0])
    assert classifier.classes_.tolist() == sorted(values)
    assert classifier.classes_[classifier.predict_proba(NEW).argmax(axis=1)].tolist() == values


@pytest.fixture(scope="module")
def mixed():
    """Texts, and their labels as columns of 0 and 1, out of alphabetical order."""
    table = pd.DataFrame(mixed_reviews(160), index=range(160, 0, -1))
    return table[0], table[1].str.get_dummies("#")[["positive", "negative", "neutral"]]


def _lists(flags, kind=list):
    return [kind(sorted(flags.columns[row])) for row in flags.to_numpy(bool)]


@pytest.mark.parametrize(
    "form",
    [
        lambda flags: flags,
        lambda flags: flags.to_numpy(bool),
        lambda flags: flags.to_numpy(np.int8),
        lambda flags: sparse.csr_matrix(flags.to_numpy()),
        _lists,
        lambda flags: _lists(flags, tuple),
    ],
)
def test_several_labels_come_back_in_the_form_given(mixed, form):
    texts, flags = mixed
    classifier = SentimentClassifier("nbsvm").fit(texts, form(flags))
    some, wanted = texts[:8], form(flags[:8])
    found = pickle.loads(pickle.dumps(classifier)).predict(some)
    assert type(found) is type(wanted) and repr(found) == repr(wanted)
    assert classifier.score(some, wanted) == 1 > classifier.score(texts[8:16], wanted)
    columns = flags[classifier.classes_] if classifier.classes_.dtype == object else flags
    assert ((classifier.predict_proba(some) > 0.5) == columns[:8].to_numpy()).all()


def test_several_labels_work_with_scikit_learn_though_a_fold_lacks_one(mixed):
    texts, flags = mixed
    y = flags.assign(once=np.arange(160) == 0, never=0).to_numpy(int).tolist()
    scores = cross_val_score(SentimentClassifier("nbsvm"), texts, y, cv=2, scoring="f1_micro")
    assert scores.min() > 0.9


def test_three_rows_with_several_labels_train(cli):
    labels = [["bed"], ["bed", "food"], ["food"]]
    frame = pd.DataFrame({"text": ["bad bed", "bad food and bed", "cold food"], "labels": labels})
    assert Record.read(sentiment_lab.train("model=nbsvm", data=frame)).folds == 3


def test_ratings_are_known_by_name_by_category_or_by_a_setting():
    texts, stars = map(pd.Series, zip(*rated_reviews(90), strict=True))
    words = stars.map({1: "low", 3: "mid", 5: "high"})
    scale = ["low", "mid", "high"]
    for y, overrides, ratings in [
        (stars.rename("stars") - 0.5, {}, (0.5, 2.5, 4.5)),
        (stars.tolist(), {"dataset.ordered": True}, (1, 3, 5)),
        (words.astype(pd.CategoricalDtype(scale, ordered=True)), {}, (1, 2, 3)),
        (words, {"dataset.ordered": True, "dataset.classes": scale}, (1, 2, 3)),
    ]:
        classifier = SentimentClassifier("naive_bayes", {"metric": "mae", **overrides}).fit(
            texts, y
        )
        assert classifier.model_.task.ratings == ratings
        assert classifier.predict(texts).tolist() == list(y) and classifier.score(texts, y) == 1
        assert classifier.model_.predict(NEW[0])[0]["score"] > ratings[1]
    with pytest.raises(UserError, match=r"dataset\.ordered=true"):
        SentimentClassifier("naive_bayes", {"metric": "mae"}).fit(texts, stars.tolist())


@pytest.mark.parametrize("kind", [list, set, frozenset, np.array])
def test_a_frame_may_hold_several_labels_in_any_container(cli, mixed, kind):
    texts, flags = mixed
    frame = pd.DataFrame({"text": [*texts, "So so"], "labels": [*_lists(flags, kind), kind([])]})
    run = sentiment_lab.train("model=naive_bayes dataset.multilabel=true", data=frame)
    assert Record.read(run).audit["classes"]["train"] == flags.sum().sort_index().tolist()


@pytest.mark.parametrize("rows", [2, 5, 60, 400])
def test_it_learns_from_all_the_rows(rows):
    texts = [f"{text} {nonce(row)}" for row, text in enumerate(TEXTS[:rows])]
    model = SentimentClassifier("nbsvm", {"min_count": 1}).fit(texts, LABELS[:rows]).model_
    assert all(nonce(row) in model.classifier.vocabulary.index for row in range(rows))


def test_it_works_with_the_rest_of_scikit_learn():
    frame, estimator = pd.DataFrame({"text": TEXTS, "stars": 3}), SentimentClassifier("nbsvm")
    pipeline = make_pipeline(ColumnTransformer([("text", "passthrough", ["text"])]), estimator)
    assert cross_val_score(pipeline, frame, LABELS, cv=2, scoring="roc_auc").min() > 0.99
    search = GridSearchCV(estimator, {"overrides__min_count": np.array([10_000, 1])}, cv=2)
    assert search.fit(TEXTS, LABELS).best_estimator_.overrides == {"min_count": 1}
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_).predict(NEW)


def test_mistakes_are_named():
    for overrides, message in (({"model.c": 1}, "model.C"), ({"refit": True}, "of a run")):
        with pytest.raises(UserError, match=message):
            SentimentClassifier("nbsvm", overrides).fit(TEXTS, LABELS)
    with pytest.raises(ValueError, match="lacks 1 labels"):
        SentimentClassifier("nbsvm").fit(TEXTS, [None, *LABELS[1:]])
    for y, message in (([["a"], None] * 200, "no list"), (np.full((400, 2), 2), "only 0 and 1")):
        with pytest.raises(ValueError, match=message):
            SentimentClassifier("nbsvm").fit(TEXTS, y)
    with pytest.raises(ValueError, match="one column"):
        SentimentClassifier("nbsvm").fit(pd.DataFrame({"a": TEXTS, "b": TEXTS}), LABELS)


@pytest.mark.parametrize("rows", [60, 400])
def test_a_frame_and_its_csv_give_the_same_run(cli, rows):
    frame = pd.DataFrame(
        {"review": [*TEXTS[:rows], None, 12], 7: 1, "label": [*LABELS[:rows], "negative", None]}
    )
    frame = frame.astype({"label": "category"}).sample(frac=1, random_state=0)
    frame.to_csv("same.csv", index=False)
    one = Record.read(sentiment_lab.train("model=nbsvm", data=frame))
    other = Record.read(sentiment_lab.train("model=nbsvm dataset.path=same.csv"))
    assert (one.fingerprints, one.metrics) == (other.fingerprints, other.metrics)
    assert cli(*shlex.split(one.command)[3:]).status == 0


def test_frames_supply_the_splits(cli):
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS})
    splits = {"train": frame[:300], "val": frame[300:340], "test": frame[340:]}
    run = sentiment_lab.train("model=nbsvm output_dir=mine", data=splits)
    record = Record.read(run)
    assert record.rows == {"train": 300, "val": 40, "test": 60}
    found = sentiment_lab.load(run).evaluate(frame["text"][340:], frame["label"][340:])
    assert found.keys() == record.metrics["test"].keys()
    assert found["confusion"] == record.metrics["test"]["confusion"]
    assert os.listdir() == ["mine"]  # noqa: PTH208
    for words, data in (("dataset=imdb", frame), ("", {"dev": frame}), ("", TEXTS)):
        with pytest.raises(UserError, match="data="):
            sentiment_lab.train(words, data=data)


def test_a_model_moved_alone_finds_its_columns_and_labels(cli, tmp_path):
    stars = [{"negative": 1, "positive": 5}[label] for label in LABELS]
    frame = pd.DataFrame(
        {"text": TEXTS[::-1], "pros + cons": TEXTS, "label": LABELS[::-1], "stars": stars}
    )
    words = ["model=nbsvm", "dataset.text_column=pros + cons", "dataset.label_column=stars"]
    run = sentiment_lab.train([*words, "dataset.label_map={1:negative,5:positive}"], data=frame)
    frame.to_csv("all.csv", index=False)
    shutil.copytree(run / "model", tmp_path / "alone")
    for command in (["predict"], ["evaluate", "--all-rows", "--format", "json"]):
        whole, alone = (cli(*command, each, "--input", "all.csv").out for each in (run, "alone"))
        assert whole.replace(json.dumps(str(run)), '"alone"') == alone
    assert json.loads(alone)["accuracy"] == 1
