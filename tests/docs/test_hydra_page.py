"""Follows docs/hydra.md, and checks that each block of commands has the effect that it tells of.

A check is marked with words that only its block has. It gets the runs that the block made, in the
order that they started, and then what each command printed.
"""

import re
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
import yaml
from docs.pages import ROOT
from docs.reader import bash

import sentiment_lab
from sentiment_lab.runs.history import read_history
from sentiment_lab.runs.predictions import read_texts
from sentiment_lab.runs.record import Record, find_runs

PAGE = ROOT / "docs/hydra.md"
CHECKS = {}


def checks(words):
    return lambda check: CHECKS.setdefault(words, check)


def test_each_command_has_its_effect(reader):
    waiting, earlier = dict(CHECKS), set()
    for block, printed in reader.follow(PAGE):
        runs = sorted({*find_runs(Path())} - earlier, key=lambda run: Record.read(run).started)
        earlier.update(runs)
        for words in [words for words in waiting if words in block.text]:
            waiting.pop(words)(runs, *printed)
    assert list(waiting) == []


@pytest.mark.parametrize(
    ("word", "instead"),
    re.findall(r"(?m)^\| `(\S+)` \| .*?`(.+?)`", PAGE.read_text("utf-8").split("| Refused |")[1]),
)
def test_what_is_refused_names_its_replacement(word, instead, cli):
    outcome = cli("model=naive_bayes", word)
    assert outcome.status == 1 and instead in outcome.err


def records(runs):
    return list(map(Record.read, runs))


def has_its_texts(run):
    return read_texts(run, Record.read(run).fingerprints["val"]) is not None


@checks("--hydra-help")
def _(runs, own, hydra):
    assert re.search(r"^  debug +small$", own.out, re.MULTILINE)
    assert re.search(r"^  experiment +auto, baselines,", own.out, re.MULTILINE)
    assert "hydra.run.dir" in hydra.out


@checks("--package")
def _(runs, written, part, bare, hydra):
    assert yaml.safe_load(written.out)["model"]["length"] == "${max_length}"
    assert yaml.safe_load(part.out) == yaml.safe_load(bare.out)["model"]
    assert yaml.safe_load(part.out)["length"] == 512
    assert "BasicLauncher" in yaml.safe_load(hydra.out)["hydra"]["launcher"]["_target_"]
    assert runs == []


@checks("--info searchpath")
def _(runs, both, defaults, search_path):
    assert re.search(r"pkg://sentiment_lab_conf.*model/gru.*model/lstm", both.out, re.DOTALL)
    assert "model/lstm" in defaults.out and "pkg://" not in defaults.out
    assert re.search(r"my_conf.*pkg://sentiment_lab_conf", search_path.out, re.DOTALL)


@checks("install=bash")
def _(runs, install):
    expected = {
        "model=n": "naive_bayes nbsvm",
        "-m model=cnn,g": "cnn,gru",
        "--config-dir my_conf deb": "debug=",
        "model=gru model.hid": "model.hidden_size=",
        "dataset.path=rev": "",  # left to the shell, which completes file names
    }
    script = ['eval "$(python -m sentiment_lab -sc install=bash)"']
    for line in (f"python -m sentiment_lab {typed}" for typed in expected):
        script += [
            f"COMP_LINE='{line}' COMP_POINT={len(line)} _sentiment_lab",
            "echo ${COMPREPLY[@]}",
        ]
    assert bash("\n".join(["set +e", *script])).out.splitlines() == list(expected.values())


@checks("~trainer.devices")
def _(runs, trainer, entries):
    settings = yaml.safe_load(trainer.out)["trainer"]
    assert settings["gradient_clip_val"] == 1.0 and "devices" not in settings
    label_map = yaml.safe_load(entries.out)["dataset"]["label_map"]
    assert label_map == {"1": "bad", "2": "good", "3": "good"}


@checks("callbacks.Timer")
def _(runs, outcome):
    (timer,) = yaml.safe_load(outcome.out)["trainer"]["callbacks"]
    assert timer == {"_target_": "pytorch_lightning.callbacks.Timer", "interval": "epoch"}


@checks("debug=small")
def _(runs, outcome):
    (record,) = records(runs)
    assert (record.rows["train"], record.choices["debug"]) == (100, "small")


@checks("--config-name")
def _(runs, outcome):
    (record,) = records(runs)
    assert (record.model, record.dataset) == ("naive_bayes", "reviews.csv")
    assert record.settings["model.alpha"] == 0.5 and "--config-name=train" in record.command


@checks("experiment=baselines")
def _(runs, outcome):
    found = [
        (r.model, r.settings["model.ngrams"], r.settings.get("model.C")) for r in records(runs)
    ]
    assert found == [("naive_bayes", 2, None), ("nbsvm", 2, 0.1), ("nbsvm", 2, 1.0)]


@checks("hydra.run.dir")
def _(runs, run, sweep):
    year = Path(f"runs/{datetime.now():%Y}")
    assert runs == [Path("runs/first"), year / "1_seed-1", year / "2_seed-2"]
    assert all(map(has_its_texts, runs))


@checks("by_size")
def _(runs, outcome):
    assert len(runs) == 2 and all(map(has_its_texts, runs))
    assert [path.name for path in Path("by_size").iterdir()] == ["1+2"]


@checks("tags=")
def _(runs, outcome):
    (record,) = records(runs)
    assert (record.tags, record.notes) == (["paper", "v2"], "After relabelling, with fewer typos.")
    assert not {"tags", "notes"} & record.settings.keys()


@checks("optimizer=adamw")
def _(runs, adamw, rmsprop):
    cosine, linear = map(read_history, runs)
    assert cosine[4]["lr-LazyAdam"] > linear[4]["lr-RMSprop"] > 0.005  # it falls later
    assert {r.settings.get("optimizer.weight_decay") for r in records(runs)} == {0.1, None}


@checks("optimizer=stepped")
def _(runs, outcome):
    rates = [row["lr-LazyAdam"] for row in read_history(*runs)[:4]]
    assert rates == pytest.approx([0.01, 0.01, 0.001, 0.001])


@checks("loss=cross_entropy,focal")
def _(runs, outcome):
    plain, smoothed, focal = (read_history(run)[4]["train_loss"] for run in runs)
    assert focal < plain / 2 and plain < smoothed
    assert "loss=focal" in outcome.out and "loss.label_smoothing=0.2" in outcome.out


@checks("callbacks=[norm")
def _(runs, outcome):
    rows, (saved,) = read_history(*runs), runs[0].glob("checkpoints/*.ckpt")
    assert rows[0]["weight_norm"] < rows[1]["weight_norm"] < rows[-1]["weight_norm"]
    assert saved.name.startswith(f"epoch={min(rows, key=lambda r: r['val_loss'])['epoch'] - 1:g}-")


@checks("logger=[steps")
def _(runs, outcome):
    for run in runs:
        table = pd.read_csv(run / "steps/version_0/metrics.csv")
        expected = [row["val_loss"] for row in read_history(run)]
        assert table["my-val_loss"].dropna().tolist() == pytest.approx(expected)
        assert table["my-test/accuracy"].iloc[-1] == Record.read(run).metrics["test"]["accuracy"]
        assert list(run.glob("tensorboard/events.*"))
    assert [r.choices["logger"] for r in records(runs)] == ["steps+tensorboard"] * 2


@checks("fast_dev_run")
def _(runs, fast, overfit, profiled):
    debugged = [record for record in records(runs) if record.status == "debug"]
    assert [list(record.metrics) for record in debugged] == [["val"], ["val"]]
    assert len(sentiment_lab.compare(runs)) == 2
    assert read_history(runs[2])[-1]["train_loss"] < 0.1
    (report,) = runs[3].glob("fit-profile.txt")
    assert "training_step" in report.read_text() and report.name in profiled.err


@checks("own_trainer.py")
def _(runs, found):
    assert found["scores"][0]["test_accuracy"] >= 0.9 and found["probabilities"].shape == (40, 2)
    assert runs == []
