import json
import subprocess
import sys
from dataclasses import replace
from importlib import metadata

import onnxruntime
import pytest
import torch
from reviews import make_reviews, options, write_csv

import sentiment_lab
from sentiment_lab.errors import UserError
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.export import folder as exporting
from sentiment_lab.inference.export.graphs import to_onnx
from sentiment_lab.models.runner import Runner
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.text.tokenizers import WordTokenizer


@pytest.fixture
def model(trained):
    return sentiment_lab.load(trained("model=nbsvm"))


def answers(model, texts):
    tokens = model.classifier.encode(texts)
    batcher = getattr(model.classifier, "batcher", exporting.Batcher(100, "start"))
    ids, lengths = batcher.pad(tokens, list(range(len(texts))))
    session = onnxruntime.InferenceSession(to_onnx(model).SerializeToString())
    return session.run(["probabilities", "label"], {"ids": ids, "lengths": lengths})


@pytest.mark.parametrize("tokenizer", options("tokenizer"))
def test_the_example_needs_only_its_requirements(trained, cli, tmp_path, tokenizer):
    run = trained("model=nbsvm", f"tokenizer={tokenizer}", "tokenizer.fold_chinese=true")
    assert cli("export", run, "--output", "first").status == 0
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    listed = (folder / "requirements.txt").read_text()
    core = ["torch", "sentiment_lab", "pandas", "pyarrow", "scipy", "sklearn", "tqdm", "rich"]
    extras = ["rjieba", "simplemma", "tokenizers", "opencc", "safetensors", "platformdirs"]
    absent = dict.fromkeys(name for name in core + extras if name not in listed)
    text = "The ROOMS were<br />lovely, 房間很乾淨"
    code = f"import sys, json; sys.modules.update({absent}); import example; "
    code += f"print(json.dumps(example.predict({text!r})))"
    printed = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True)
    assert printed.returncode == 0, printed.stderr
    (found,), (expected,) = json.loads(printed.stdout), sentiment_lab.load(run).predict(text)
    assert found["probabilities"] == pytest.approx(expected["probabilities"], abs=1e-6)
    assert f"regex=={metadata.version('regex')}" in listed


def test_calibration_and_threshold_are_in_the_graph(model):
    task, texts = replace(model.task, threshold=0.9), ["great", "awful"]
    model = replace(model, task=task, calibration=Calibration(50.0, (0.0, 0.1)))
    probabilities, labels = answers(model, texts)
    assert probabilities == pytest.approx(model.probabilities(texts), abs=1e-6)
    assert 0.5 < probabilities[0, 1] < 0.9
    assert list(labels) == [0, 0]


@pytest.mark.parametrize(
    "settings", ["model=nbsvm model.ngrams=1", "model=naive_bayes", "model=svc"]
)
def test_three_classes(tmp_path, settings):
    reviews = make_reviews(90, classes=3)
    data = write_csv(tmp_path / "three.csv", reviews)
    run = sentiment_lab.train(f"{settings} dataset.path={data} output_dir={tmp_path}")
    model, texts = sentiment_lab.load(run), ["", *(text for text, _ in reviews)]
    assert answers(model, texts)[0] == pytest.approx(model.probabilities(texts), abs=1e-6)


def test_stacked_recurrent_layers_take_any_length(trained):
    model = sentiment_lab.load(trained("model=lstm", "model.num_layers=2", "trainer.max_epochs=1"))
    texts = ["great", "the room was awful", "", "zzyzx"]
    for _ in range(2):  # torch remembers something of the first export
        assert answers(model, texts)[0] == pytest.approx(model.probabilities(texts), abs=1e-6)


def test_an_export_that_differs_is_not_saved(model, tmp_path, monkeypatch):
    monkeypatch.setattr(
        exporting, "to_onnx", lambda model: to_onnx(replace(model, calibration=Calibration(9)))
    )
    with pytest.raises(UserError, match="differ from the original's"):
        exporting.export(model, tmp_path / "shipped")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_exported_is_refused(model, trained, tmp_path):
    class Mine(WordTokenizer):
        pass

    class Untraceable(torch.nn.Module):
        def forward(self, ids, lengths):
            raise NotImplementedError("as an operator without an ONNX form would")

    neural = sentiment_lab.load(trained("model=bow")).classifier
    refused = {
        "kind 'ensemble' cannot be exported": Ensemble([model], [1.0], [0.0, 0.0]),
        "its tokenizer, Mine, is your own": replace(model.classifier, tokenizer=Mine()),
        "torch cannot write this network": replace(
            neural, runner=Runner(Untraceable().eval(), neural.runner.batcher)
        ),
    }
    for message, classifier in refused.items():
        with pytest.raises(UserError, match=message):
            exporting.export(replace(model, classifier=classifier), tmp_path / "shipped")
    assert not list(tmp_path.iterdir())


def test_only_a_new_or_empty_folder_is_written(cli, trained, tmp_path):
    (tmp_path / "empty").mkdir()
    assert cli("export", trained("model=nbsvm"), "--output", "empty").status == 0
    assert "in the way" in cli("export", trained("model=nbsvm"), "--output", "empty").err


@pytest.mark.parametrize(
    ("module", "words"), [("onnx", ["export", "--output", "a"]), ("fastapi", ["serve"])]
)
def test_a_missing_extra_is_named(cli, trained, monkeypatch, module, words):
    monkeypatch.setitem(sys.modules, module, None)
    assert "pip install '.[" in cli(*words, trained("model=nbsvm")).err
