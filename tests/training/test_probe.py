import json
import shutil

import numpy as np
import pandas as pd
import pytest
from reviews import make_reviews, write_csv
from sklearn.linear_model import LogisticRegression

import sentiment_lab
from sentiment_lab.embeddings import text_cache
from sentiment_lab.models import probe
from sentiment_lab.models.card import Card, read_card
from sentiment_lab.runs.record import Record
from sentiment_lab.tasks.calibration import softmax
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.rating import Rating
from sentiment_lab.text.descriptions import describe_classes

DESCRIBED = "dataset.classes={low:awful dull rude,high:great lovely superb}"


@pytest.fixture
def words(tiny_encoder):
    return ["model=probe", f"model.name={tiny_encoder}"]


@pytest.mark.parametrize("rows", [12, 300])  # fewer and more than the dimensions
def test_the_head_is_scikit_learns_logistic_regression(rows):
    random = np.random.default_rng(0)
    truth = np.arange(rows) % 3
    vectors = (5 + random.normal(size=(rows, 20)) + np.eye(3, 20)[truth]).astype(np.float32)
    head, _ = probe.solve_head(SOFTMAX, vectors, np.eye(3)[truth], np.ones(rows), None, 0.1)
    scaled = vectors - vectors.mean(axis=0)
    scaled /= scaled.std() * 20**0.5
    expected = LogisticRegression(C=10, tol=1e-8).fit(scaled, truth).predict_proba(scaled)
    np.testing.assert_allclose(softmax(vectors @ head.weights + head.bias), expected, atol=3e-3)


SOFTMAX = Classification(())


def test_the_penalty_follows_the_data():
    random = np.random.default_rng(0)
    truth, noise = np.arange(1500) % 2, random.normal(size=(1500, 200)).astype(np.float32)
    clear = noise + 4 * np.eye(2, 200, dtype=np.float32)[truth]
    chosen = [
        probe.solve_head(SOFTMAX, x, np.eye(2)[truth], np.ones(1500), None, None)[1]
        for x in (noise, clear)
    ]
    assert chosen[0] > chosen[1]


def test_descriptions_help_unless_the_labels_contradict_them():
    random = np.random.default_rng(0)
    truth, axis = np.arange(508) % 2, np.eye(2, 300, dtype=np.float32)
    vectors = random.normal(size=(508, 300)).astype(np.float32) + 2.5 * axis[truth]

    def accuracy(prior):
        head, _ = probe.solve_head(
            SOFTMAX, vectors[:8], np.eye(2)[truth[:8]], np.ones(8), prior, None
        )
        return ((vectors[8:] @ head.weights + head.bias).argmax(axis=1) == truth[8:]).mean()

    right = probe.directions([axis[:1], axis[1:]])
    assert accuracy(right) > accuracy(None) + 0.05
    assert accuracy(right[:, ::-1]) == accuracy(None)


def test_only_names_that_mean_something_describe_a_class():
    assert "It was awful." in describe_classes(["neg", "pos"], {})[0]
    assert "It was awful." not in describe_classes(["very bad", "bad", "good"], {})[1]
    assert "lost luggage" in describe_classes(["lost_luggage", "延误"], {})[0]
    for codes in (["0", "1"], ["A", "B"], ["LABEL_0", "LABEL_1"]):
        assert describe_classes(codes, {}) is None
    assert "late" in describe_classes(["0", "1"], {"0": "late", "1": "on time"})[0]


def test_a_grown_file_encodes_only_its_new_texts(tmp_path, monkeypatch):
    monkeypatch.setenv("SENTIMENT_LAB_CACHE", str(tmp_path))
    encoded = []

    def vectors(texts):
        text_cache._recent.values.clear()  # as in another process
        return (
            text_cache.cached_vectors(
                "key", texts, lambda new: encoded.extend(new) or np.array([[len(t)] for t in new])
            )
            .ravel()
            .tolist()
        )

    assert vectors(["aaa", "b", "aaa"]) == [3, 1, 3]
    assert vectors(["cc", "b", "aaa"]) == [2, 1, 3]
    assert encoded == ["b", "aaa", "cc"]
    for path in tmp_path.rglob("*.npz"):
        path.write_bytes(b"damaged")
    assert vectors(["b"]) == [1]


def test_a_small_files_sixteen_fits_encode_each_text_once(cli, words, tmp_path, monkeypatch):
    encoded, store = [], text_cache.cached_vectors
    monkeypatch.setattr(
        "sentiment_lab.training.learners.pretrained.cached_vectors",
        lambda key, texts, encode: store(
            key, texts, lambda new: encoded.extend(new) or encode(new)
        ),
    )
    reviews = make_reviews(16, seed=77)
    assert cli(*words, f"dataset.path={write_csv(tmp_path / 'few.csv', reviews)}").status == 0
    assert len(encoded) == len(set(encoded)) and {text for text, _ in reviews} <= set(encoded)
    texts, labels = zip(*make_reviews(100), strict=True)
    assert sentiment_lab.load("outputs").evaluate(texts, labels)["accuracy"] > 0.9


def test_no_labels_give_an_ordinary_model_that_claims_no_score(cli, words, tmp_path):
    texts, labels = zip(*make_reviews(100), strict=True)
    pd.DataFrame({"text": texts}).to_csv("texts.csv", index=False)
    done = cli(*words, "dataset.path=texts.csv", DESCRIBED)
    assert (done.status, done.out) == (0, "") and "no scores" in done.err
    answer = cli("predict", "outputs", "--input", "texts.csv", "--format", "jsonl")
    found = [json.loads(line)["label"] == "high" for line in answer.out.splitlines()]
    assert np.mean(np.array(found) == (np.array(labels) == "positive")) > 0.9
    assert "not calibrated" in answer.err
    assert "unscored" in cli("compare").err
    assert cli("-m", *words, "dataset.path=texts.csv", DESCRIBED, "max_length=20,30").status == 0
    assert "model=probe" in cli("model=nbsvm", "dataset.path=texts.csv", DESCRIBED).err
    assert "a description" in cli(*words, "dataset.path=texts.csv", "dataset.classes=[0,1]").err


def test_the_card_is_followed_and_saved(cli, tiny_encoder, reviews_csv, tmp_path):
    assert read_card(str(tiny_encoder)) == Card()
    folder = shutil.copytree(tiny_encoder, tmp_path / "e5-small-v2")
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 24}')
    run = sentiment_lab.train(
        ["model=probe", f"model.name={folder}", f"dataset.path={reviews_csv}"]
    )
    model = sentiment_lab.load(run)
    classifier = model.classifier
    assert (classifier.prefix, classifier.network.encoder.pooling) == ("query: ", "first")
    assert classifier.max_length == Record.read(run).training["chosen"]["max_length"] == 24
    assert model.probabilities("").tolist() == [[0.5, 0.5]]


def test_a_folder_of_runs_does_not_overlook_a_model_without_labels(cli, words, reviews_csv):
    pd.DataFrame({"text": [text for text, _ in make_reviews(40)]}).to_csv("new.csv", index=False)
    cli("model=nbsvm", f"dataset.path={reviews_csv}")
    cli(*words, "dataset.path=new.csv", "dataset.classes=[negative,positive]")
    assert "different data sets" in cli("predict", "outputs", "great").err
    cli("model=nbsvm", f"dataset.path={reviews_csv}")
    assert "(nbsvm)" in cli("predict", "outputs", "great").err


def test_with_few_rows_a_rating_learns_from_its_neighbours():
    random, scores = np.random.default_rng(0), []
    truth = np.arange(2040) % 5
    task = Rating.of(tuple("abcde"), truth, ratings=(1, 2, 3, 4, 5))
    vectors = random.normal(size=(len(truth), 200)).astype(np.float32)
    vectors[:, 0] += 2 * truth
    for wanted in (rows := np.eye(5)[truth[:40]], task.blurred(rows)):
        head, _ = probe.solve_head(task, vectors[:40], wanted, np.ones(40), None, None)
        scores.append(abs((vectors @ head.weights + head.bias).argmax(axis=1) - truth)[40:].mean())
    assert scores[1] < scores[0] - 0.03
