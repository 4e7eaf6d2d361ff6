"""What every model must do. A new YAML file in conf/model joins these tests by existing."""

import json
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest
from reviews import CUES, FILLER, ODD_TEXTS, in_chinese, make_reviews, options, write_csv

import sentiment_lab
from sentiment_lab.config.compose import resolve
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.record import Record

VARIANTS = [
    "model=cnn model.pooling=max_mean model.stride=2 model.padding=0",
    "model=cnn model.kernel_sizes=[2,5] model.stride=3 model.padding=0 head.sigmoid=true",
    "model=gru model.num_layers=2 model.pooling=last head.hidden_sizes=[8]",
    "model=lstm model.num_layers=2 model.bidirectional=false model.pooling=max",
    "model=mlp model.pooling=flatten max_length=12 optimizer.lazy=false",
    "model=cnn ratio_ngrams=0",
    "model=gru ratio_ngrams=2",
    "model=transformer model.freeze=true",
]
MODELS = [f"model={name}" for name in (*options("model"), "ensemble")]

# These pool single words' vectors or counts, so that no order reaches them. Nor does it
# reach a probe over the tiny encoder, which was never pretrained.
ORDERLESS = ["model=bow", "model=mean", "model=svc", "model=probe"]
FOR_ORDER = {
    "model=mlp": "model.pooling=flatten max_length=8",
    "model=transformer": "trainer.max_epochs=12 early_stopping.patience=null",
}


def negations(rows):
    """Each text has one "not" and one cue. Only a "not" just before the cue reverses it."""
    chance, labels = random.Random(0), list(CUES)[:2]
    for row in range(rows):
        cue, negated = row % 2, row // 2 % 2
        words = [chance.choice(CUES[labels[cue]]), *chance.choices(FILLER, k=4)]
        words.insert(0 if negated else chance.randint(2, 5), "not")
        yield (
            " ".join([*chance.choices(FILLER, k=chance.randint(0, 2)), *words]),
            labels[cue ^ negated],
        )


CASES = [(words, "classes") for words in MODELS + VARIANTS]
CASES += [(words, kind) for kind in ("ratings", "labels") for words in MODELS]


@pytest.fixture(params=CASES, ids=" ".join)
def run(request, trained, targets):
    words, kind = request.param
    return trained(*words.split(), *targets.get(kind, ()))


def test_learns_a_small_corpus(run):
    assert Record.read(run).metrics["test"]["macro_f1"] >= 0.9


def test_a_text_scores_the_same_alone_and_in_any_batch(run):
    model = sentiment_lab.load(run)
    texts = ["great room", *ODD_TEXTS, "the bed was dull " * 125]
    texts += [text for text, _ in make_reviews(8, seed=5)]
    alone = np.concatenate([model.probabilities([text]) for text in texts])
    np.testing.assert_allclose(model.probabilities(texts), alone, atol=1e-5)
    np.testing.assert_allclose(model.probabilities(texts[::-1]), alone[::-1], atol=1e-5)


def test_odd_texts_each_get_a_prediction(run):
    model = sentiment_lab.load(run)
    predictions = model.predict(ODD_TEXTS)
    assert [each["text"] for each in predictions] == ODD_TEXTS
    for each in predictions:
        if model.task.kind == "labels":
            assert "label" not in each and {*each["labels"]} <= {*model.labels}
            continue
        assert each["label"] in model.labels
        assert sum(each["probabilities"].values()) == pytest.approx(1)
        if model.task.kind == "ratings":
            expected = sum(int(stars) * p for stars, p in each["probabilities"].items())
            assert each["score"] == pytest.approx(expected)
    assert model.predict([]) == []
    for texts in ("great", [None]):
        assert model.probabilities(texts).shape == (1, len(model.labels))
    assert len(model.predict(["a great film", "b"] * 150)) == 300


def test_nothing_is_pickled_or_left_over(run):
    kinds = {path.suffix for path in (run / "model").rglob("*") if path.is_file()}
    assert kinds == {".json", ".safetensors"}
    assert not list(run.glob("*.ckpt"))


@pytest.mark.parametrize("model", MODELS)
def test_one_seed_gives_one_result(model, trained):
    first, again = (
        read_predictions(trained(model, *words), ("negative", "positive"))["test"]
        for words in ([], ["seed=0"])
    )
    np.testing.assert_array_equal(first.probabilities, again.probabilities)


@pytest.mark.parametrize("model", MODELS)
def test_learns_three_classes_in_chinese(model, train_anew, tmp_path):
    path = write_csv(tmp_path / "zh.csv", in_chinese(make_reviews(600, 3)))
    record = Record.read(train_anew(model, f"dataset.path={path}"))
    assert record.labels == ["negative", "neutral", "positive"]
    assert record.metrics["test"]["accuracy"] >= 0.9


@pytest.mark.parametrize("model", MODELS)
def test_learns_negation_unless_it_ignores_order(model, train_anew, tmp_path):
    words = [model, f"dataset.path={write_csv(tmp_path / 'not.csv', negations(2000))}"]
    if "ratio_ngrams" in resolve({"model": model.partition("=")[2].replace("ensemble", "cnn")}):
        words.append("ratio_ngrams=0")
    record = Record.read(train_anew(*words, *FOR_ORDER.get(model, "").split()))
    accuracy = record.metrics["test"]["accuracy"]
    if model in ORDERLESS:
        assert accuracy < 0.65  # so the task does need the order
    else:
        assert accuracy >= (0.8 if model == "model=naive_bayes" else 0.9)  # it weighs n-grams alike


def test_every_model_reloads_in_a_new_process_from_a_moved_folder(trained, targets, tmp_path):
    texts = [*ODD_TEXTS, "lovely clean room"]
    runs = [trained(*words.split(), *targets.get(kind, ())) for words, kind in CASES]
    moved = [shutil.copytree(run, tmp_path / str(number)) for number, run in enumerate(runs)]
    script = (
        "import json, sys, sentiment_lab; texts = json.load(sys.stdin); "
        "print(json.dumps([sentiment_lab.load(run).predict(texts) for run in sys.argv[1:]])); "
        "assert not {'pytorch_lightning', 'hydra', 'sklearn'} & set(sys.modules)"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", script, *moved], input=json.dumps(texts), text=True
    )
    assert json.loads(output) == [sentiment_lab.load(run).predict(texts) for run in runs]
