import re
import resource
import shlex
import signal
from contextlib import contextmanager

import pytest
from filelock import FileLock
from reviews import make_reviews, write_csv

from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.record import find_runs

SIX = "seed=range(1,7)"


@contextmanager
def room_for(size):
    """No file can grow past `size`, as on a disk that is nearly full."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_job_3_of_6_continues_from_its_last_epoch(cli, process, sweep, network, monkeypatch, stop):
    assert cli("-m", *network, SIX, "output_dir=whole").status == 0
    if stop == "SIGKILL":
        assert (
            process("-m", *network, SIX, FAULT=f"{stop} 3_seed-3 3").returncode == -signal.SIGKILL
        )
        words = ["resume", sweep().folder]
    else:
        monkeypatch.setenv("FAULT", f"{stop} 3_seed-3 3")
        done = cli("-m", *network, SIX)
        monkeypatch.delenv("FAULT")
        assert done.status == 130 and sweep().statuses[2] == "interrupted"
        words = shlex.split(done.err.rpartition("python -m sentiment_lab")[2])
    finished = sweep().stamps("[12]_*")
    (sweep().folder / "3_seed-3" / ".partial-0.json").write_text('{"half')

    done = cli(*words)

    assert done.status == 0
    assert done.err.partition("\nepoch")[2].split()[0] == "3"
    assert finished and sweep().stamps("[12]_*") == finished
    assert sweep().results == sweep("whole").results
    assert not [*sweep().folder.rglob("*.ckpt"), *sweep().folder.rglob(".partial*")]


@pytest.mark.parametrize("patience", [1, "null"])
def test_a_run_stopped_after_its_last_epoch_trains_no_further(
    cli, sweep, network, monkeypatch, tmp_path, patience
):
    words = [*network, f"early_stopping.patience={patience}", "optimizer.lr=0.3"]
    assert cli(*words, "output_dir=whole").status == 0
    with monkeypatch.context() as patch:
        patch.setattr(
            "sentiment_lab.experiment.run.replace_model",
            lambda *_: signal.raise_signal(signal.SIGINT),
        )
        assert cli(*words).status == 130
    monkeypatch.chdir(tmp_path / "whole")
    done = cli("resume", sweep().folder)
    assert done.status == 0 and "train loss" not in done.err
    assert sweep().results == sweep("whole").results
    (record,) = sweep().records.values()
    assert (record["training"]["epochs"] < 4) == (patience == 1)


@pytest.mark.parametrize("size", [12_000, 60_000])
def test_a_full_disk_is_an_error_and_the_sweep_resumes(cli, sweep, network, size):
    words = ["-m", *network, "embedding.dim=8,600"]
    assert cli(*words, "output_dir=whole").status == 0
    with room_for(size):
        done = cli(*words)
    assert done.status == 1 and "File too large" in done.err and "Traceback" not in done.err
    assert sweep().statuses[1] == "failed"
    assert cli("resume", sweep().folder).status == 0
    assert sweep().results == sweep("whole").results


@pytest.mark.parametrize(
    ("place", "launcher"),
    [
        ("sentiment_lab.experiment.run.load_corpus", "basic"),
        ("sentiment_lab.experiment.launchers.Launcher.launch", "joblib"),
    ],
)
def test_ctrl_c_stops_the_sweep_even_if_a_library_masks_it(cli, data, monkeypatch, place, launcher):
    def masking(*_):
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            raise AttributeError

    monkeypatch.setattr(place, masking)
    done = cli("-m", data, "model=naive_bayes,nbsvm", f"hydra/launcher={launcher}")
    assert done.status == 130 and "To go on" in done.err and "[2/2]" not in done.err


def test_a_run_of_a_sweep_resumes_alone(cli, sweep, network, monkeypatch):
    monkeypatch.setenv("FAULT", "SIGINT 1_seed-1 2")
    cli("-m", *network, "seed=1,2")
    monkeypatch.delenv("FAULT")
    assert cli("resume", sweep().folder / "1_seed-1").status == 0
    assert sweep().statuses == ["finished"]


def test_changed_data_is_refused_also_between_folds(cli, sweep, network, monkeypatch, tmp_path):
    reviews = make_reviews(200)
    write_csv(tmp_path / "mine.csv", reviews)
    monkeypatch.setenv("FAULT", "SIGINT 1_fold-0 2")
    cli("-m", *network, "dataset.path=mine.csv", "dataset.folds=2", "dataset.fold=0,1")
    monkeypatch.delenv("FAULT")
    for target in ("1_fold-0", "."):
        write_csv(tmp_path / "mine.csv", reviews[1:])
        done = cli("resume", sweep().folder / target)
        assert done.status == 1 and "has changed" in done.err
        write_csv(tmp_path / "mine.csv", reviews)
        assert cli("resume", sweep().folder / target).status == 0
    assert sweep().statuses == ["finished"] * 2


def test_a_folder_in_use_is_refused(cli, sweep, data):
    cli("-m", data, "model=naive_bayes")
    with FileLock(sweep().folder / ".lock"):
        done = cli("resume", sweep().folder)
    assert done.status == 1 and "Another process" in done.err


def test_what_cannot_be_resumed_gets_a_message(cli, sweep, data, tmp_path):
    cli("-m", data, "model=naive_bayes")
    assert "Name the folder" in cli("resume", tmp_path / "outputs").err
    assert "cannot change in a resume" in cli("resume", sweep().folder, "seed=1").err
    (sweep().folder / "plan.json").write_text("{")
    assert "is damaged" in cli("resume", sweep().folder).err


def test_own_parts_survive_a_resume_and_show_as_settings(cli, sweep, network, monkeypatch):
    own = ["optimizer=plateau", "loss=scaled", "callbacks=counting", "logger=lines"]
    words = [*network, *own, "trainer.max_epochs=5"]
    assert cli(*words, "output_dir=whole").status == 0
    monkeypatch.setenv("FAULT", "SIGINT cut 3")
    assert cli(*words, "hydra.run.dir=outputs/cut").status == 130
    monkeypatch.delenv("FAULT")
    assert cli("resume", "outputs/cut").status == 0

    resumed, whole = (read_history(sweep(name).folder) for name in ("outputs", "whole"))
    assert [row | {"seconds": 0} for row in resumed] == [row | {"seconds": 0} for row in whole]
    assert [row["batches"] for row in resumed] == [3, 6, 9, 12, 15]
    assert [row["rate"] for row in resumed] == [0.01 / 2**epoch for epoch in range(5)]
    assert len({row["loss_scale"] for row in resumed}) == 5
    assert (sweep().folder / "lines.txt").read_text().count("val_loss") == 5

    assert cli(*network).status == 0
    board = cli("compare", "outputs").out
    assert all(word in board for word in own)


def test_a_job_at_its_time_limit_goes_on_from_its_checkpoint(cli, process, sweep, network):
    # In a job of under ten minutes, submitit takes its signal for the time limit at any moment.
    launcher = ["hydra/launcher=submitit_local", "hydra.launcher.timeout_min=9"]
    done = process("-m", *network, *launcher, FAULT="SIGUSR2 1_mean 3")
    assert done.returncode == 0, done.stderr
    (run,) = find_runs(sweep().folder)
    assert len(set((run / "processes.txt").read_text().split())) == 2
    assert re.findall(r"^epoch +(\d)", (run / "log.txt").read_text(), re.MULTILINE) == [*"1234"]
    assert cli("-m", *network, "output_dir=whole").status == 0
    assert sweep().results == sweep("whole").results
