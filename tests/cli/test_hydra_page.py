"""Runs every command of docs/hydra.md, in a folder that holds the page's files.

Each `###` section with commands has a check here, marked with its heading. The check gets the
outcome of each command in turn, and runs in their folder.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import warnings
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
import yaml

import sentiment_lab
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.predictions import read_texts
from sentiment_lab.runs.record import Record, find_runs

PAGE = (Path(__file__).parents[2] / "docs/hydra.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^`(my_conf/\S+)`:\n\n```\w+\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
PROGRAM = "python -m sentiment_lab "
CHECKS = {}


def commands_in(text):
    blocks = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    return "".join(blocks).replace("\\\n", "").splitlines()


COMMANDS = {
    section.partition("\n")[0]: commands
    for section in re.split(r"^#{1,3} (?!@)", PAGE, flags=re.MULTILINE)
    if (commands := commands_in(section))
}


def checks(heading):
    return lambda check: CHECKS.setdefault(heading, check)


@pytest.fixture
def page_folder(cli, tmp_path, reviews_csv):
    shutil.copy(reviews_csv, tmp_path / "reviews.csv")
    for name, content in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)


@pytest.mark.parametrize("heading", COMMANDS)
def test_each_command_has_its_effect(heading, cli, page_folder):
    outcomes = []
    for command in COMMANDS[heading]:
        if command.startswith(PROGRAM):
            outcomes.append(outcome := cli(*shlex.split(command.removeprefix(PROGRAM))))
            assert outcome.status == 0, outcome.err
        else:  # it is for a shell, which its check starts
            outcomes.append(command)
    CHECKS[heading](*outcomes)


@pytest.mark.parametrize(
    ("word", "instead"),
    re.findall(r"^\| `(\S+)` \| .*?`(.+?)`", PAGE.partition("| Refused |")[2], re.MULTILINE),
)
def test_what_is_refused_names_its_replacement(word, instead, cli):
    outcome = cli("model=naive_bayes", word)
    assert outcome.status == 1 and instead in outcome.err


def records(folder="outputs"):
    return [Record.read(run) for run in find_runs(Path(folder))]


def has_its_texts(run):
    return read_texts(run, Record.read(run).fingerprints["val"]) is not None


@checks("List the groups")
def _(own, hydra):
    assert re.search(r"^  debug +small$", own.out, re.MULTILINE)
    assert re.search(r"^  experiment +auto, baselines,", own.out, re.MULTILINE)
    assert "hydra.run.dir" in hydra.out


@checks("Print the config")
def _(written, part, bare, hydra):
    assert yaml.safe_load(written.out)["model"]["length"] == "${max_length}"
    assert yaml.safe_load(part.out) == yaml.safe_load(bare.out)["model"]
    assert yaml.safe_load(part.out)["length"] == 512
    assert "BasicLauncher" in yaml.safe_load(hydra.out)["hydra"]["launcher"]["_target_"]
    assert not Path("outputs").exists()


@checks("See where it comes from")
def _(both, defaults, search_path):
    assert re.search(r"pkg://sentiment_lab_conf.*model/gru.*model/lstm", both.out, re.DOTALL)
    assert "model/lstm" in defaults.out and "pkg://" not in defaults.out
    assert re.search(r"my_conf.*pkg://sentiment_lab_conf", search_path.out, re.DOTALL)


@checks("Complete words in the shell")
def _(install):
    expected = {
        "model=n": "naive_bayes nbsvm",
        "-m model=cnn,g": "cnn,gru",
        "--config-dir my_conf deb": "debug=",
        "model=gru model.hid": "model.hidden_size=",
        "dataset.path=rev": "",  # left to the shell, which completes file names
    }
    script = [install]
    for line in (PROGRAM + typed for typed in expected):
        script += [
            f"COMP_LINE='{line}' COMP_POINT={len(line)} _sentiment_lab",
            "echo ${COMPREPLY[@]}",
        ]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    out = subprocess.check_output(
        ["bash", "-c", "\n".join(script)], env=os.environ | {"PATH": path}
    )
    assert out.decode().splitlines() == list(expected.values())


@checks("Add and remove keys")
def _(trainer, entries):
    settings = yaml.safe_load(trainer.out)["trainer"]
    assert settings["gradient_clip_val"] == 1.0 and "devices" not in settings
    label_map = yaml.safe_load(entries.out)["dataset"]["label_map"]
    assert label_map == {"1": "bad", "2": "good", "3": "good"}


@checks("Name other classes")
def _(outcome):
    (timer,) = yaml.safe_load(outcome.out)["trainer"]["callbacks"]
    assert timer == {"_target_": "pytorch_lightning.callbacks.Timer", "interval": "epoch"}


@checks("Add a group")
def _(outcome):
    (record,) = records()
    assert (record.rows["train"], record.choices["debug"]) == (100, "small")


@checks("Use a primary config of your own")
def _(outcome):
    (record,) = records()
    assert (record.model, record.dataset) == ("naive_bayes", "reviews.csv")
    assert record.settings["model.alpha"] == 0.5 and "--config-name=train" in record.command


@checks("Define a sweep in a file")
def _(outcome):
    found = [(r.model, r.settings["model.ngrams"], r.settings.get("model.C")) for r in records()]
    assert found == [("naive_bayes", 2, None), ("nbsvm", 2, 0.1), ("nbsvm", 2, 1.0)]


@checks("Name the folder")
def _(run, sweep):
    year = Path(f"runs/{datetime.now():%Y}")
    runs = find_runs(Path("runs"))
    assert runs == [year / "1_seed-1", year / "2_seed-2", Path("runs/first")]
    assert all(map(has_its_texts, runs)) and not Path("outputs").exists()


@checks("Interpolate the output folder")
def _(outcome):
    runs = find_runs(Path("by_size/1+2"))
    assert len(runs) == 2 and all(map(has_its_texts, runs))
    assert [path.name for path in Path("by_size").iterdir()] == ["1+2"]


@checks("Tag a run")
def _(outcome):
    (record,) = records()
    assert (record.tags, record.notes) == (["paper", "v2"], "After relabelling, with fewer typos.")
    assert not {"tags", "notes"} & record.settings.keys()


def histories():
    """Of the runs, in the order that they started."""
    runs = sorted(find_runs(Path("outputs")), key=lambda run: Record.read(run).started)
    return list(map(read_history, runs))


@checks("Choose an optimizer")
def _(adamw, rmsprop):
    cosine, linear = histories()
    assert cosine[4]["lr-LazyAdam"] > linear[4]["lr-RMSprop"] > 0.005  # it falls later
    assert {r.settings.get("optimizer.weight_decay") for r in records()} == {0.1, None}


@checks("Choose a scheduler")
def _(outcome):
    rates = [row["lr-LazyAdam"] for row in histories()[0][:4]]
    assert rates == pytest.approx([0.01, 0.01, 0.001, 0.001])


@checks("Choose a loss")
def _(outcome):
    plain, smoothed, focal = (rows[4]["train_loss"] for rows in histories())
    assert focal < plain / 2 and plain < smoothed
    assert "loss=focal" in outcome.out and "loss.label_smoothing=0.2" in outcome.out


@checks("Add callbacks")
def _(outcome):
    (rows,), (saved,) = histories(), Path("outputs").glob("*/checkpoints/*.ckpt")
    assert rows[0]["weight_norm"] < rows[1]["weight_norm"] < rows[-1]["weight_norm"]
    assert saved.name.startswith(f"epoch={min(rows, key=lambda r: r['val_loss'])['epoch'] - 1:g}-")


@checks("Add loggers")
def _(outcome):
    for run in find_runs(Path("outputs")):
        table = pd.read_csv(run / "steps/version_0/metrics.csv")
        expected = [row["val_loss"] for row in read_history(run)]
        assert table["my-val_loss"].dropna().tolist() == pytest.approx(expected)
        assert table["my-test/accuracy"].iloc[-1] == Record.read(run).metrics["test"]["accuracy"]
        assert list(run.glob("tensorboard/events.*"))
    assert [r.choices["logger"] for r in records()] == ["steps+tensorboard"] * 2


@checks("Debug a network")
def _(fast, overfit, profiled):
    debugged = [record for record in records() if record.status == "debug"]
    assert [list(record.metrics) for record in debugged] == [["val"], ["val"]]
    assert len(sentiment_lab.compare("outputs")) == 2
    assert histories()[2][-1]["train_loss"] < 0.1
    (report,) = Path("outputs").glob("*/fit-profile.txt")
    assert "training_step" in report.read_text() and report.name in profiled.err


@checks("Use your own Trainer")
def _(command):
    with warnings.catch_warnings(action="ignore"):
        found = runpy.run_path(command.split()[1])
    assert found["scores"][0]["test_accuracy"] >= 0.9 and found["probabilities"].shape == (40, 2)
    assert not Path("outputs").exists()
