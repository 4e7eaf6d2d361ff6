"""The product as a user meets it: new processes, in an empty folder."""

import json
import re
import subprocess
import sys

import pytest
from docs.pages import ROOT, write_files

from sentiment_lab.runs.record import Record, find_runs

HEAVY = {"torch", "pytorch_lightning"}


def command(folder, *words):
    """The finished process, and the top-level modules that it imported."""
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sentiment_lab", *map(str, words)],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    imported = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))
    done.stderr = re.sub(r"import time:.*\n", "", done.stderr)
    return done, imported


def test_the_main_sweep_on_the_default_corpus(tmp_path):
    done, _ = command(tmp_path, "-m", "model=cnn,gru", "dataset.limit=300", "trainer.max_epochs=2")
    assert done.returncode == 0
    assert re.search(r"\bcnn\b.*\bgru\b|\bgru\b.*\bcnn\b", done.stdout, re.DOTALL)
    assert len(re.findall(r"^epoch +\d", done.stderr, re.MULTILINE)) == 4
    assert not re.search(r"Warning|GPU available|Tip|\r|\x1b", done.stderr)
    runs = find_runs(tmp_path / "outputs")
    assert [run.name for run in runs] == ["1_cnn", "2_gru"]
    expected = {"run.json", "config.yaml", "metrics.csv", "predictions.parquet", "model"}
    expected |= {"splits.parquet", "seen.npy"}
    assert all({path.name for path in run.iterdir()} == expected for run in runs)
    assert [path.name for path in tmp_path.iterdir()] == ["outputs"]


def test_light_commands_import_nothing_heavy(tmp_path, reviews_csv, trained):
    data = f"dataset.path={reviews_csv}"
    for words, unwanted in [
        (["--help"], {"numpy", "hydra", *HEAVY}),
        (["-m", data, "model=naive_bayes,nbsvm,svc"], HEAVY),
        (["audit", data], HEAVY),
        (["compare"], {"hydra", "sklearn", *HEAVY}),
        (["predict", "outputs", "great"], {"hydra", "sklearn", "pandas", *HEAVY}),
        (["predict", trained("model=cnn"), "great"], {"pytorch_lightning", "hydra", "pandas"}),
    ]:
        done, imported = command(tmp_path, *words)
        assert (done.returncode, imported & unwanted) == (0, set()), words


def test_a_saved_config_repeats_its_run(cli, trained, tmp_path):
    first = trained("model=gru", "seed=3", "trainer.max_epochs=2")
    answer = cli("--config", first / "config.yaml", f"output_dir={tmp_path}")
    assert "true \\ predicted" in answer.out
    (again,) = find_runs(tmp_path)
    assert Record.read(again).metrics == Record.read(first).metrics


def test_the_documented_architecture_trains_and_loads_only_when_allowed(tmp_path, reviews_csv):
    write_files(ROOT / "docs/extending.md", tmp_path)
    words = ("model=attention", "model.hidden_size=8", f"dataset.path={reviews_csv}")
    assert command(tmp_path, "--config-dir", "my_models", *words)[0].returncode == 0
    predict = ("predict", "outputs", "great lovely", "--format", "jsonl")
    refused = command(tmp_path, *predict)[0]
    assert refused.returncode == 1
    assert "--allow-code" in refused.stderr
    allowed = command(tmp_path, *predict, "--allow-code", "my_models")[0]
    assert json.loads(allowed.stdout)["label"] == "positive"


def test_a_users_file_replaces_a_built_in_one(cli, tmp_path):
    (tmp_path / "mine/model").mkdir(parents=True)
    (tmp_path / "mine/model/cnn.yaml").write_text("_target_: sentiment_lab.models.mean.Mean\n")
    assert "models.mean.Mean" in cli("--config-dir", "mine", "--cfg").out


@pytest.mark.skipif(sys.platform != "linux", reason="only there does torch use GNU's OpenMP")
@pytest.mark.parametrize(("given", "used"), [(None, "10000"), ("77", "77")])
def test_torchs_threads_spin_only_briefly(tmp_path, trained, monkeypatch, given, used):
    run = trained("model=cnn")
    monkeypatch.setenv("OMP_DISPLAY_ENV", "VERBOSE")
    monkeypatch.delenv("GOMP_SPINCOUNT", raising=False)
    if given:
        monkeypatch.setenv("GOMP_SPINCOUNT", given)
    assert f"GOMP_SPINCOUNT = '{used}'" in command(tmp_path, "predict", run, "great")[0].stderr
