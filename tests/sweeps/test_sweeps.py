import json
import subprocess
import sys
from datetime import datetime
from unittest.mock import Mock

import psutil
import pytest
from reviews import make_reviews, write_csv

from sentiment_lab.experiment import execution, plan
from sentiment_lab.experiment.plan import make_plan


def test_two_of_three_jobs_fail(cli, sweep, network, reviews_csv, tmp_path):
    write_csv(tmp_path / "one_class.csv", make_reviews(50, classes=1))
    (tmp_path / "empty.csv").touch()
    done = cli("-m", *network, f"dataset.path=one_class.csv,empty.csv,{reviews_csv}")
    assert done.status == 1
    assert sweep().statuses == ["failed", "failed", "finished"]
    first, second, _ = (record["error"] for record in sweep().records.values())
    listed = done.err.partition("2 of 3 jobs failed")[2]
    assert first != second and first in listed and second in listed
    assert "Traceback" not in done.err
    assert "ranked on validation" in done.out
    assert (sweep().folder / "report.html").exists()


def test_a_nan_loss_fails_its_job_and_is_not_ranked(cli, sweep, network):
    done = cli("-m", *network, "optimizer=sgd", "optimizer.lr=1e30,0.1")
    assert (done.status, sweep().statuses) == (1, ["failed", "finished"])
    assert "The loss became" in done.err
    assert len(json.loads(cli("compare", "--format", "json").out)) == 1


def test_an_override_applies_to_the_jobs_that_use_it(data):
    words = [data, "model=cnn,gru,nbsvm", "model.hidden_size=24", "optimizer.lr=1e-3"]
    cnn, gru, nbsvm = (job.config for job in make_plan(words, True).jobs)
    assert gru["model"]["hidden_size"] == 24
    assert cnn == make_plan([data, "model=cnn", "optimizer.lr=1e-3"], False).jobs[0].config
    assert nbsvm == make_plan([data, "model=nbsvm"], False).jobs[0].config


def test_identical_jobs_run_once_but_seeds_are_distinct(data):
    words = [data, "model=mean,naive_bayes", "embedding.dim=8,16", "seed=1,2"]
    models = [job.config["choices"]["model"] for job in make_plan(words, True).jobs]
    assert models == ["mean"] * 4 + ["naive_bayes"] * 2


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("optimiser.lr=0.1", "Did you mean 'optimizer.lr'?"),
        ("+model.num_filter=3", "Did you mean 'model.num_filters'?"),
        ("model.hidden_size=64", "not a setting of model=cnn, nbsvm"),
        ("batch_size=8,0", "batch_size=0 is not valid"),
        ("trainer.num_nodes=2", "A run trains on one machine"),
        ("budget_minutes=5", "or search=NAME"),
        ("hydra.sweep.subdir=x", "hydra.sweep.dir names"),
        ("hydra/launcher=joblb", "joblib"),
    ],
)
def test_a_fault_in_any_job_stops_the_sweep_before_it_starts(cli, data, tmp_path, word, message):
    done = cli("-m", data, "model=cnn,nbsvm", word)
    assert done.status == 1 and message in done.err
    assert not (tmp_path / "outputs").exists()


def test_folds_make_one_row(cli, data):
    done = cli("-m", data, "model=naive_bayes", "dataset.folds=5", "dataset.fold=range(5)")
    assert done.status == 0 and "5 folds" in done.out
    (row,) = json.loads(cli("compare", "--format", "json").out)
    assert len(row["runs"]) == 5


def test_plans_of_the_same_second_get_separate_folders(data, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "datetime", Mock(now=lambda: datetime(2020, 1, 1)))
    planned = make_plan([data, "model=nbsvm", f"output_dir={tmp_path}"], False)
    assert planned.new_folder() != planned.new_folder()


def test_two_commands_share_a_cold_cache(cli, data, tmp_path, monkeypatch):
    monkeypatch.setenv("SENTIMENT_LAB_CACHE", str(tmp_path / "cache"))
    command = [sys.executable, "-m", "sentiment_lab", data, "model=naive_bayes"]
    both = [subprocess.Popen(command) for _ in range(2)]
    assert [each.wait() for each in both] == [0, 0]
    entries = {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/*/*.npz")}
    assert cli(data, "model=naive_bayes").status == 0
    assert entries and all(path.stat().st_mtime_ns == stamp for path, stamp in entries.items())
    scores = [json.loads(path.read_text())["metrics"] for path in tmp_path.rglob("run.json")]
    assert scores == [scores[0]] * 3


def test_memory_stays_flat_over_50_jobs(cli, network, monkeypatch):
    sizes, run_job = [], execution.run_job

    def measured(*arguments):
        sizes.append(psutil.Process().memory_info().rss / 2**20)
        return run_job(*arguments)

    monkeypatch.setattr(execution, "run_job", measured)
    # Each job's weights, their gradients and Adam's state come to more than 8 MB.
    wide = ["model=mlp", "model.hidden_sizes=[700,700]", "trainer.max_epochs=1"]
    assert cli("-m", *network, *wide, "dataset.limit=32", "seed=range(50)").status == 0
    assert len(sizes) == 50
    assert min(sizes[-10:]) - max(sizes[5:15]) < 30


def test_an_output_folder_that_cannot_be_written_is_an_error(cli, data, tmp_path):
    (tmp_path / "file").touch()  # stops root too, which permissions do not
    done = cli("-m", data, "model=nbsvm", "output_dir=file/outputs")
    assert done.status == 1 and "file/outputs" in done.err
