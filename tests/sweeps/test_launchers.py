import json
import os
import shlex
import subprocess
import sys
import time
from importlib.util import find_spec

import joblib
import pyarrow.parquet as pq
import pytest
import torch
from filelock import FileLock
from reviews import make_reviews, write_csv

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.launchers import Launcher
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.runs.history import read_history

JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]
# Ray probes cloud metadata addresses as it starts, so it only ever runs with nothing but loopback.
LOOPBACK_ONLY = shlex.split("unshare --map-root-user --net sh -c 'ip link set lo up && \"$@\"' -")


def rows(cli, outputs):
    found = json.loads(cli("compare", outputs, "--format", "json").out)
    return [(row["model"], row["val"], row["test"], len(row["runs"])) for row in found]


def require_ray():
    try:
        subprocess.run([*LOOPBACK_ONLY, "true"], check=True)
        reason = None if find_spec("ray") else "the ray extra is not installed"
    except (OSError, subprocess.CalledProcessError):
        reason = "there is no way to make a network namespace"
    if reason:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.mark.parametrize("name", ["joblib", "submitit_local", "ray"])
def test_every_launcher_gives_the_same_leaderboard(cli, process, sweep, data, name):
    words = ["-m", data, "model=naive_bayes", "model.ngrams=1,2"]
    within, settings = [], []
    if name == "ray":
        require_ray()
        within = LOOPBACK_ONLY
        settings = ["hydra.launcher.ray.init.address=local", "+hydra.launcher.ray.init.num_cpus=1"]
    done = process(*words, f"hydra/launcher={name}", *settings, within=within)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("reviews.csv")
    cli(*words, "output_dir=plain")
    assert sweep().results == sweep("plain").results
    assert rows(cli, "outputs") == rows(cli, "plain")


def test_a_worker_that_dies_fails_only_its_own_job(cli, process, sweep, data, own_code):
    words = ["-m", own_code, data, "model=dying", "model.alpha=1,2,3"]
    done = process(*words, *JOBLIB, FAULT="alpha=1.0")
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert sweep().statuses == ["failed", "finished", "finished"]
    assert "model.alpha=1: Its process died" in done.stderr
    assert "reviews.csv" in (sweep().folder / "1_alpha-1/log.txt").read_text()

    assert cli("resume", sweep().folder, "hydra/launcher=basic").status == 0
    cli(*words, "output_dir=plain")
    assert sweep().results == sweep("plain").results


def test_a_worker_that_outlives_its_command_keeps_resume_out(cli, sweep, data):
    cli("-m", data, "model=naive_bayes")
    (job,) = sweep().records
    with FileLock(sweep().folder / ".launcher" / f"{job}.lock"):
        assert "Another process" in cli("resume", sweep().folder).err


@pytest.mark.parametrize(
    ("name", "plugin", "extra"),
    [
        ("joblib", "joblib", "joblib"),
        ("submitit_local", "submitit", "slurm"),
        ("submitit_slurm", "submitit", "slurm"),
        ("ray", "ray", "ray"),
    ],
)
def test_a_missing_launcher_names_its_extra(data, monkeypatch, name, plugin, extra):
    plan = make_plan([data, "model=nbsvm", f"hydra/launcher={name}"], True)
    monkeypatch.setitem(sys.modules, f"hydra_plugins.hydra_{plugin}_launcher", None)
    with pytest.raises(UserError, match=rf"\.\[{extra}\]"):
        Launcher(plan)  # starts nothing


@pytest.mark.parametrize(
    ("words", "visible", "width", "threads", "gpus"),
    [
        ("trainer.accelerator=cpu seed=range(20)", "4,5,6,7", 16, "1", []),
        ("trainer.accelerator=cpu seed=range(3)", "4,5,6,7", 3, "5", []),
        ("seed=range(20)", "4,5,6,7", 4, "4", ["4", "5", "6", "7"]),
        ("seed=range(20) hydra.launcher.n_jobs=8", "6,7", 8, "2", ["6", "7"]),
        ("seed=range(20) trainer.devices=2", "3,4,5,6,7", 2, "8", ["3,4", "5,6"]),
    ],
)
def test_cores_and_gpus_are_shared_out(data, monkeypatch, words, visible, width, threads, gpus):
    plan = make_plan([data, "model=mean", "hydra/launcher=joblib", *words.split()], True)
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 16)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(visible.split(",")))
    launcher = Launcher(plan)
    assert (launcher.width, launcher.environment["OMP_NUM_THREADS"]) == (width, threads)
    assert launcher.gpus == gpus


def test_each_worker_keeps_its_share_of_cores_and_gpus(data, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    launcher = Launcher(make_plan([data, "model=nbsvm", "seed=range(4)", *JOBLIB], True), tmp_path)
    launcher.gpus = ["6", "7"]

    def work(position):
        share = f"{os.environ['OMP_NUM_THREADS']} on {os.environ['CUDA_VISIBLE_DEVICES']}"
        (tmp_path / f"{os.getpid()}-{share}.gpu").touch()
        while len({path.name.split("-")[0] for path in tmp_path.glob("*.gpu")}) < 2:
            time.sleep(0.05)  # until the other worker has had a job too

    launcher.launch(work, range(4))
    shares = [path.stem.split("-")[1] for path in tmp_path.glob("*.gpu")]
    assert sorted(shares) == ["3 on 6", "3 on 7"]


def test_two_processes_score_each_of_5_rows_once(cli, sweep, network, tmp_path):
    test = write_csv(tmp_path / "test.csv", make_reviews(5, seed=1))
    ddp = ["trainer.devices=2", "trainer.strategy=ddp", "logger=tensorboard"]
    assert cli("-m", *network, f"dataset.test_path={test}", *ddp).status == 0
    ((name, record),) = sweep().records.items()
    run = sweep().folder / name
    assert len(set((run / "processes.txt").read_text().split())) == 2
    table = pq.read_table(run / "predictions.parquet").to_pylist()
    ids = [row["id"] for row in table if row["split"] == "test"]
    assert len(ids) == len(set(ids)) == sum(map(sum, record["metrics"]["test"]["confusion"])) == 5
    kept = read_history(run)[record["training"]["best_epoch"] - 1]
    assert record["metrics"]["val"]["accuracy"] == pytest.approx(kept["val_accuracy"])
    assert len(list(run.glob("tensorboard/*"))) == 1


def test_an_error_under_ddp_within_joblib_keeps_its_message(process, network):
    broken = ["trainer.devices=2", "optimizer=sgd", "optimizer.lr=1e30"]
    done = process("-m", *network, "model=mean,naive_bayes", *broken, *JOBLIB)
    assert done.returncode == 1 and "lightning" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("  model=mean: The loss became")
