"""`export --compact`: smaller, as good, and the same in any batch."""

import json
import random
import shutil
import time
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
from reviews import make_reviews, noisy_reviews, nonce, write_csv

import sentiment_lab
from sentiment_lab.inference.export import compact
from sentiment_lab.inference.export.graphs import exported, pruned
from sentiment_lab.inference.export.measuring import measure, measure_export
from sentiment_lab.models.graphs.compact import CompactGraph
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.text.ngrams import Ngrams
from sentiment_lab.text.tokenizers import WordTokenizer
from sentiment_lab.text.vocabulary import Vocabulary


def wordy(rows, seed):
    """Noisy reviews with a long tail of words that say nothing."""
    chance = random.Random(seed)
    return [
        (f"{text} {nonce(chance.randrange(10**6))}", label)
        for text, label in noisy_reviews([rows // 2] * 2, seed)
    ]


@pytest.fixture(scope="module")
def wordy_csv(tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("wordy") / "wordy.csv", wordy(3000, 0))


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ["cnn", "naive_bayes", "svc"])
def test_it_is_far_smaller_and_scores_alike(trained, cli, wordy_csv, tmp_path, name):
    quick = ["trainer.max_epochs=1"] * (name == "cnn")
    run = trained(f"model={name}", f"dataset.path={wordy_csv}", *quick)
    answer = cli("export", run, "--output", "small", "--compact")
    rows = {line.split()[0]: line.split()[1:] for line in answer.out.splitlines()}
    assert float(rows["compact"][0]) == pytest.approx(size(tmp_path / "small") / 1e6, abs=0.01)
    assert float(rows["compact"][2][:-1]) == pytest.approx(float(rows["original"][2][:-1]), abs=1.5)
    assert size(tmp_path / "small") < size(run / "model")
    texts = [text for text, _ in wordy(400, 1)]
    ours, theirs = (sentiment_lab.load(each).probabilities(texts) for each in ("small", run))
    assert 0 < np.abs(ours - theirs).mean() < 0.02
    if name != "naive_bayes":  # whose weights are few beside its keys
        weights = (run / "model/weights.safetensors").stat().st_size
        assert (tmp_path / "small/model.onnx").stat().st_size < 0.3 * weights


@pytest.mark.parametrize(("kind", "metric"), [("ratings", "mae"), ("labels", "macro_f1")])
def test_it_is_scored_by_the_metric_of_its_task(trained, targets, cli, kind, metric):
    answer = cli("export", trained("model=nbsvm", *targets[kind]), "--output", "a", "--compact")
    assert (answer.status, f"val {metric}" in answer.out) == (0, True)


def test_rows_are_pruned_only_where_enough_texts_show_no_cost(trained, wordy_csv):
    model = sentiment_lab.load(
        trained("model=cnn", f"dataset.path={wordy_csv}", "trainer.max_epochs=1")
    )
    texts = [text for text, _ in wordy(400, 1)]
    whole, judged_on_few, judged = (
        len(exported(each, CompactGraph()).classifier.session.graph)
        for each in (model, pruned(model, texts[:50]), pruned(model, texts))
    )
    assert judged < 0.6 * whole
    assert judged_on_few == whole


def test_kept_ngrams_are_still_found():
    words = WordTokenizer()([text for text, _ in make_reviews(200)])
    tokens = Vocabulary.of(words).encode(words)
    ngrams = Ngrams.of(tokens, 3, 1)
    strengths = np.random.default_rng(0).random(len(ngrams))
    fewer, kept = ngrams.strongest(strengths, 0.1)
    assert len(fewer) == len(kept) < 0.3 * len(ngrams)
    assert strengths[ngrams.words :].argmax() + ngrams.words in kept
    for old, new in zip(ngrams.ending_at(tokens), fewer.ending_at(tokens), strict=True):
        assert (np.where(np.isin(old, kept), old, -1) == np.where(new < 0, -1, kept[new])).all()


def test_a_transformer_multiplies_integers_alike_in_any_batch(trained):
    model = sentiment_lab.load(trained("model=transformer"))
    session = exported(model, CompactGraph()).classifier.session
    (loop,) = (
        node for node in onnx.load_from_string(session.graph).graph.node if node.op_type == "Loop"
    )
    assert sum(node.op_type == "MatMulInteger" for node in loop.attribute[0].g.node) == 6
    texts = ["", "great", "dull room " * 40, *(text for text, _ in make_reviews(20, seed=3))]
    (reader,), runtime = session.readers, onnxruntime.InferenceSession(session.graph)

    def ask(rows):
        ids, lengths = reader.batcher.pad(reader.encode(texts), rows)
        return runtime.run(["probabilities"], {"ids": ids, "lengths": lengths})[0]

    together = ask(list(range(len(texts))))
    np.testing.assert_array_equal(together, np.vstack([ask([row]) for row in range(len(texts))]))
    np.testing.assert_allclose(together, model.probabilities(texts), atol=0.02)


@pytest.fixture
def spoiled(monkeypatch):
    """Compacting now leans by this much to the second class."""

    def spoil(bias):
        def leaning(model, graph):
            calibration = Calibration(model.calibration.temperature, (0.0, bias))
            return exported(type(model)(model.classifier, model.task, calibration), graph)

        monkeypatch.setattr(compact, "exported", leaning)

    return spoil


def test_a_clear_fall_saves_nothing(trained, cli, wordy_csv, spoiled, tmp_path):
    run = trained("model=naive_bayes", f"dataset.path={wordy_csv}")
    spoiled(9.0)
    answer = cli("export", run, "--output", "small", "--compact")
    assert (answer.status, "more than chance" in answer.err) == (1, True)
    assert "original" in answer.out
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("rows", "lost", "gained", "refused"),
    [(100, 4, 1, False), (10_000, 50, 0, False), (1_000, 30, 5, True), (1_000, 5, 30, False)],
)
def test_a_fall_counts_beyond_both_a_point_and_chance(rows, lost, gained, refused):
    ids = np.arange(rows)
    truth = ids % 2

    def answers(wrong):
        predicted = truth ^ wrong
        return Predictions(ids, truth, predicted, np.eye(2)[predicted])

    old, new = answers(ids < gained), answers(ids >= rows - lost)
    assert compact._clearly_worse("accuracy", old, new) == refused


def test_without_held_out_rows_agreement_decides(trained, cli, spoiled, tmp_path):
    refitted = trained("model=nbsvm", "refit=true")
    moved = shutil.copytree(refitted / "model", tmp_path / "moved")
    for source, texts in ((refitted, "texts from its run"), (moved, "made up")):
        answer = cli("export", source, "--output", f"{source.name}.small", "--compact")
        assert (answer.status, texts in answer.out, "val " in answer.out) == (0, True, False)
    spoiled(50.0)
    assert "95% of the labels agree" in cli("export", refitted, "--output", "no", "--compact").err
    assert not (tmp_path / "no").exists()


def test_a_run_without_labels_is_judged_on_its_own_texts(train_anew, tmp_path):
    path = tmp_path / "texts.jsonl"
    texts = list(dict.fromkeys(text for text, _ in make_reviews(80)))
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    run = train_anew("model=probe", f"dataset.path={path}", "dataset.classes={a:awful,b:great}")
    assert compact._validation(run / "model") == (texts, None)


def test_one_interruption_does_not_spoil_the_measured_speed(tmp_path):
    pauses = iter([0, 0.1])
    model = SimpleNamespace(logits=lambda texts: time.sleep(next(pauses, 0)))
    assert measure(model, tmp_path, ["great room"] * 100)[0].texts_per_second > 2_000


def test_an_export_is_measured_as_it_would_be_saved(trained, cli, tmp_path):
    run = trained("model=nbsvm")
    cli("export", run, "--output", "shipped")
    found = measure_export(sentiment_lab.load(run), ["great room"] * 300)
    assert found.megabytes == pytest.approx(size(tmp_path / "shipped") / 1e6)
    assert found.texts_per_second > 100
