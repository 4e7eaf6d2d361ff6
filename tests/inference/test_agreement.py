"""One inference path: every model gives the same answers through every interface."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest
from fastapi.testclient import TestClient
from reviews import CUES, ODD_TEXTS, make_reviews, options, write_csv

import sentiment_lab
from sentiment_lab.data.dataset import Dataset
from sentiment_lab.inference.serve.app import make_app

TEXTS = [*ODD_TEXTS, "cafe\u0301 ดี अच्छा", *(text for text, _ in make_reviews(40, seed=1))]


@pytest.fixture(params=[*options("model"), "ensemble"])
def run(request, trained):
    return trained(f"model={request.param}")


def assert_agree(found, expected):
    assert [(p["text"], p["label"]) for p in found] == [(p["text"], p["label"]) for p in expected]
    for one, other in zip(found, expected, strict=True):
        assert one["probabilities"] == pytest.approx(other["probabilities"], abs=1e-5)


def test_command_line_and_http_agree_with_python(run, cli):
    model = sentiment_lab.load(run)
    expected = model.predict(TEXTS)
    printed = cli("predict", run, *TEXTS, "--format", "jsonl").out
    assert_agree([json.loads(line) for line in printed.splitlines()], expected)
    with TestClient(make_app(model)) as client:
        assert_agree(client.post("/predict", json={"texts": TEXTS}).json()["predictions"], expected)


def test_onnx_agrees_with_python(run, cli, tmp_path):
    answer = cli("export", run, "--output", "shipped")
    assert answer.out == "shipped\n"
    example = [sys.executable, tmp_path / "shipped/example.py", *TEXTS]
    printed = subprocess.run(example, capture_output=True, check=True).stdout
    found = [json.loads(line) for line in printed.splitlines()]
    expected = sentiment_lab.load(run).predict(TEXTS)
    assert_agree(found, expected)
    assert_agree(sentiment_lab.load("shipped").predict(TEXTS), expected)
    assert b"site-packages" not in (tmp_path / "shipped/model.onnx").read_bytes()


def test_evaluate_gives_the_recorded_scores(run, cli, reviews_csv, tmp_path):
    corpus = Dataset(path=str(reviews_csv)).load()
    labels = [corpus.labels[label] for label in corpus.test.targets]
    path = write_csv(tmp_path / "test.csv", zip(corpus.test.texts, labels, strict=True))
    found = json.loads(cli("evaluate", run, "--input", path, "--format", "json").out)
    assert (found.pop("rows"), found.pop("rows_seen")) == (len(labels), 0)
    assert (found.pop("run"), found.pop("metric")) == (str(run), "accuracy")
    assert len(found.pop("automation")) == 3
    recorded = json.loads((run / "run.json").read_text())["metrics"]["test"]
    for exact in ("confusion", "per_class"):
        assert found.pop(exact) == recorded.pop(exact)
    assert found.pop("intervals").keys() == recorded.pop("intervals").keys()
    assert found == pytest.approx(recorded, abs=1e-6)


def test_deleting_the_strongest_words_matters_most(run):
    model, chance = sentiment_lab.load(run), random.Random(0)
    cues = {word for words in CUES.values() for word in words}

    def fall(prediction, deleted):
        kept = " ".join(word["word"] for word in prediction["explanation"] if word not in deleted)
        before, after = model.logits([prediction["text"], kept]) @ [-1, 1]
        return (before - after) * np.sign(before)

    strongest, at_random, firsts = [], [], []
    for prediction in model.predict(TEXTS[-40:], explain=True):
        ranked = sorted(prediction["explanation"], key=lambda word: -word["weight"])
        strongest.append(fall(prediction, ranked[:3]))
        at_random.append(fall(prediction, chance.sample(ranked, 3)))
        firsts.append(ranked[0]["word"] in cues)
    assert np.mean(strongest) > 1.5 * abs(np.mean(at_random))
    assert np.mean(firsts) > 0.8


def test_texts_of_a_few_words_are_explained(run):
    texts = ["great", "so great", "a great room", "a very great room"]
    predictions = sentiment_lab.load(run).predict(texts, explain=True)
    assert [len(prediction["explanation"]) for prediction in predictions] == [1, 2, 3, 4]
