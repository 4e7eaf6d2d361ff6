import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import onnxruntime
import pytest
import torch
from fastapi.testclient import TestClient
from reviews import ODD_TEXTS, make_reviews, mixed_reviews, options, rated_reviews, write_csv

import sentiment_lab
from sentiment_lab.errors import UserError
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.export import folder as exporting
from sentiment_lab.inference.export.graphs import exported
from sentiment_lab.inference.serve.app import make_app
from sentiment_lab.models.graphs.graph import Graph
from sentiment_lab.models.runner import Runner
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.text.tokenizers import WordTokenizer

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def model(trained):
    return sentiment_lab.load(trained("model=nbsvm"))


def answers(model, texts):
    """From the graph alone, by the names that it has always had, in one padded batch."""
    session = exported(model, Graph()).classifier.session
    (reader,) = session.readers
    ids, lengths = reader.batcher.pad(reader.encode(texts), list(range(len(texts))))
    runtime = onnxruntime.InferenceSession(session.graph)
    assert [output.name for output in runtime.get_outputs()] == ["probabilities", "label"]
    return runtime.run(None, {"ids": ids, "lengths": lengths})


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
    assert "pyarrow" not in listed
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


@pytest.mark.parametrize(
    "settings",
    [
        "model.kernel_sizes=[2,5] model.stride=3 model.padding=0 head.sigmoid=true",
        "model.kernel_sizes=[1,4] model.padding=3 ratio_ngrams=0 max_length=8",
    ],
)
def test_the_faster_graph_of_a_cnn_has_all_its_settings(trained, settings):
    model = sentiment_lab.load(trained("model=cnn", "trainer.max_epochs=1", *settings.split()))
    texts = ["", "great", *(text for text, _ in make_reviews(600, seed=2))]  # several blocks
    assert answers(model, texts)[0] == pytest.approx(model.probabilities(texts), abs=1e-5)


def test_members_that_read_differently_get_inputs_of_their_own(model, trained, tmp_path):
    others = [trained("model=nbsvm", "tokenizer=char"), trained("model=naive_bayes")]
    members = [model, *map(sentiment_lab.load, others)]
    mixed = replace(model, classifier=Ensemble(members, [0.5, 0.3, 0.2], [0.0, 0.1]))
    exporting.export(mixed, tmp_path / "shipped")
    inputs = onnxruntime.InferenceSession(tmp_path / "shipped/model.onnx").get_inputs()
    assert [each.name for each in inputs] == ["ids", "lengths", "ids_2", "lengths_2"]
    found = sentiment_lab.load(tmp_path / "shipped").probabilities(ODD_TEXTS)
    assert found == pytest.approx(mixed.probabilities(ODD_TEXTS), abs=1e-6)


@pytest.mark.parametrize("metric", ["accuracy", "mae", "kappa", "within_one", "several labels"])
def test_every_task_decides_in_the_graph_as_in_python(trained, targets, tmp_path, metric):
    kind = "labels" if metric == "several labels" else "ratings"
    model = sentiment_lab.load(trained("model=nbsvm", *targets[kind]))
    if kind == "ratings":  # unsure, so that the decisions differ
        task = replace(model.task.serving(metric), stretch=2.5)
        temperature = 8 * model.calibration.temperature
        model = replace(model, task=task, calibration=Calibration(temperature))
    texts = ["", *(text for text, _ in rated_reviews(60) + mixed_reviews(60))]
    exporting.export(model, folder := tmp_path / "shipped")
    printed = subprocess.check_output([sys.executable, folder / "example.py", *texts])
    for found in map(json.loads, printed.splitlines()), sentiment_lab.load(folder).predict(texts):
        for one, other in zip(found, model.predict(texts), strict=True):
            assert one.pop("probabilities") == pytest.approx(other.pop("probabilities"), abs=1e-5)
            assert one.pop("score", 0) == pytest.approx(other.pop("score", 0), abs=1e-5)
            assert one == other


def test_an_encoder_knows_a_text_only_by_the_part_that_it_reads(trained):
    model = sentiment_lab.load(trained("model=probe"))
    texts = ["zzyzx " * 100 + "great " + "zzyzx " * 100, "great " + "zzyzx " * 200, ""]
    expected = model.probabilities(texts)
    assert expected[0, 0] == expected[2, 0] != expected[1, 0]
    assert answers(model, texts)[0] == pytest.approx(expected, abs=1e-5)


def test_a_graph_too_large_for_one_file_is_refused(model, monkeypatch):
    monkeypatch.setattr("sentiment_lab.models.graphs.graph._LARGEST_FILE", 100)
    with pytest.raises(UserError, match="holds at most 2"):
        exported(model, Graph())


def test_an_export_is_a_model_without_torch_or_its_own_python(trained, cli, tmp_path):
    run = trained("model=cnn")
    cli("export", run, "--output", "shipped")
    for path in (tmp_path / "shipped").rglob("*.py"):
        path.write_text("raise SystemExit('the export ran')")
    new = write_csv(tmp_path / "new.csv", make_reviews(60, seed=9))
    commands = [["predict", "shipped", "great", "--explain"], ["evaluate", "shipped"]]
    commands[1] += ["--input", str(new), "--format", "json"]
    code = "import sys; sys.modules['torch'] = None; from sentiment_lab.cli.main import main; "
    code += "import sentiment_lab.cli.serve, sentiment_lab.inference.serve.app; "
    code += f"sys.exit(any(main(words) for words in {commands}))"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert printed.returncode == 0, printed.stderr
    original = cli("evaluate", run, "--input", new, "--all-rows", "--format", "json").out
    scores = json.loads(printed.stdout[printed.stdout.index("{") :])
    assert scores["confusion"] == json.loads(original)["confusion"]
    with TestClient(make_app(sentiment_lab.load("shipped"))) as client:
        (answer,) = client.post("/predict", json={"texts": ["great"]}).json()["predictions"]
    assert answer["label"] == "positive"


@pytest.mark.parametrize("name", ["exported_in_1", "2/export"])
def test_a_saved_export_answers_as_it_did(name):
    folder = FORMATS / name
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    found = sentiment_lab.load(folder / "model").predict([each["text"] for each in expected])
    for one, other in zip(found, expected, strict=True):
        assert one["label"] == other["label"]
        assert one["probabilities"] == pytest.approx(other["probabilities"], abs=1e-4)


@pytest.mark.parametrize("name", ["exported_in_1", "2/export"])
@pytest.mark.parametrize("lost", ["model.onnx", "tokenizer.json", "manifest.json"])
def test_a_damaged_export_is_named(cli, tmp_path, name, lost):
    folder = shutil.copytree(FORMATS / name / "model", tmp_path / "shipped")
    (folder / lost).write_bytes(b"cut short")
    assert "damaged or incomplete" in cli("predict", folder, "great").err


def test_an_export_that_lost_its_manifest_is_not_taken_for_an_old_one(cli, tmp_path):
    folder = shutil.copytree(FORMATS / "2/export/model", tmp_path / "shipped")
    (folder / "manifest.json").unlink()
    assert "lost its manifest.json" in cli("predict", folder, "great").err


def test_an_export_that_differs_is_not_saved(model, tmp_path, monkeypatch):
    other = replace(model, calibration=Calibration(9))
    monkeypatch.setattr(exporting, "exported", lambda _, graph: exported(other, graph))
    with pytest.raises(UserError, match="differ from the original's"):
        exporting.export(model, tmp_path / "shipped")
    assert not list(tmp_path.iterdir())


def test_what_cannot_be_exported_is_refused(model, trained, tmp_path):
    class Mine(WordTokenizer):
        pass

    class Opaque:
        pass

    class Untraceable(torch.nn.Module):
        def forward(self, ids, lengths):
            raise NotImplementedError("as an operator without an ONNX form would")

    neural = sentiment_lab.load(trained("model=bow")).classifier
    refused = {
        "Opaque has no method `graph`": Ensemble(
            [replace(model, classifier=Opaque())], [1], [0, 0]
        ),
        "an export already": exported(model, Graph()).classifier,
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
    assert "pip install -e '.[" in cli(*words, trained("model=nbsvm")).err
