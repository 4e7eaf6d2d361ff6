"""The job that combines finished runs into one, and carrying it out."""

import copy
import itertools
import shutil
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import cast

import numpy as np

from sentiment_lab.config.overrides import command_line
from sentiment_lab.config.resolved import Config, build_learner, read_config
from sentiment_lab.data.duplicates import joined
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.finishing import test_answers
from sentiment_lab.experiment.job import Job
from sentiment_lab.files import read_json
from sentiment_lab.inference.model import MANIFEST_FILE, MODEL_FOLDER, Model, stored_task
from sentiment_lab.runs.predictions import copy_texts, read_predictions
from sentiment_lab.runs.record import CONFIG_FILE, ENSEMBLE, RECORD_FILE, Record
from sentiment_lab.runs.rows import SPLITS_FILE, Hashes, read_seen, write_seen
from sentiment_lab.runs.run import Run, read_runs, usual_metric
from sentiment_lab.runs.selection import best_of
from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.task import Task
from sentiment_lab.terminal import say
from sentiment_lab.training.ensemble import Member
from sentiment_lab.training.fit import Fit
from sentiment_lab.training.learner import Context

_LEARNERS = "sentiment_lab.training.ensemble"


def candidates(folders: Sequence[Path]) -> list[Run]:
    """The finished runs under the folders, if they can be combined."""
    runs, others = read_runs(folders)
    for other in others:
        if other.folder in folders:
            raise UserError(f"'{other.folder}' is {other.status}. Name finished runs only.")
    # An ensemble's stored answers are not those of its final weights; its members' are theirs.
    runs = [run for run in runs if run.record.model != ENSEMBLE]
    if len(runs) < 2:
        raise UserError(
            f"An ensemble needs two finished runs that are not ensembles, and found {len(runs)}. "
            f"Name more runs' folders (each has a {RECORD_FILE}), or a sweep's."
        )
    first = runs[0]
    for run in runs:
        differences = {
            "labels": run.record.labels != first.record.labels,
            **{
                f"{name} rows": run.record.fingerprints[split] != first.record.fingerprints[split]
                for split, name in (("val", "validation"), ("test", "test"))
            },
        }
        if differing := [what for what, differs in differences.items() if differs]:
            remedy = "Combine runs of one data set, with the same dataset.* settings."
            if run.record.format != first.record.format:
                remedy += (
                    " Even with those, an earlier version, which made one of them, drew other "
                    "splits from data with near-copies. Repeat the older runs, or leave them out."
                )
            raise UserError(
                f"'{first.folder}' and '{run.folder}' have different {' and '.join(differing)}. "
                + remedy
            )
    return runs


def ensemble_job(runs: Sequence[Run], folder: Path, recipe: str | None = None) -> Job:
    """`folder` is where the job will be. The data and the threshold are those of the best run."""
    metric = usual_metric(runs)
    best = best_of(list(runs))
    like, paths = read_config(best.folder / CONFIG_FILE), [run.folder.resolve() for run in runs]
    # Runs that were tuned without test stay that way when combined.
    score_test = any("test" in run.record.metrics for run in runs)
    choices = {"dataset": like["choices"]["dataset"], "model": ENSEMBLE}
    config: Config = {
        "choices": choices | ({"experiment": recipe} if recipe else {}),
        "learner": {"_target_": f"{_LEARNERS}.EnsembleLearner"},
        "model": {
            "_target_": f"{_LEARNERS}.Candidates",
            "name": folder.name,
            "runs": list(map(str, paths)),
        },
        **{key: like[key] for key in ("dataset", "threshold", "output_dir")},
        **{"seed": 0, "metric": metric, "score_test": score_test, "refit": False},
        "logger": {},
    }
    command = command_line([ENSEMBLE, *map(str, paths), "--output", f"{folder}_again"])
    return Job(folder.name if recipe else ".", ENSEMBLE, [], command, config)


def combine(config: Config, record: Record, context: Context, code: Path | None) -> Fit:
    """Make the ensemble from its runs' stored answers, and fill in what its record takes over."""
    assert context.folder is not None
    learner = build_learner(config)
    runs = [Run(Path(folder), Record.read(Path(folder))) for folder in learner.model.runs]
    best = best_of(runs)
    for name in ("dataset", "labels", "rows", "fingerprints", "audit", "folds"):
        setattr(record, name, copy.copy(getattr(best.record, name)))
    labels = tuple(record.labels)
    task = task_of_run(best).serving(config["metric"], config["threshold"])
    members = [
        Member(
            str(run.folder),
            read_predictions(run.folder, labels)["val"],
            cache(partial(test_answers, run.folder, run.record, code)),
            partial(Model.load, run.folder / MODEL_FOLDER, code),
        )
        for run in runs
    ]
    # Members that have learned the test rows can never be asked about them, but only now.
    unaskable = any(run.record.refit or run.record.folds for run in runs)
    found = learner.combine(members, task, context, test=config["score_test"] or unaskable)
    shares = context.notes["members"]
    chosen = [run for run in runs if str(run.folder) in shares]
    say(f"The ensemble has {len(chosen)} of {len(runs)} runs:")
    say("\n".join(f"  {share:4.0%}  {Path(run).name}" for run, share in shares.items()))
    context.seconds["fit"] += sum(run.record.seconds["fit"] for run in chosen)
    context.texts_per_second = 1 / sum(1 / (run.record.texts_per_second or 1) for run in chosen)
    record.refit = all(run.record.refit for run in chosen)
    record.code = {name: own for run in chosen for name, own in run.record.code.items()}
    _take_over_rows(best, chosen, context.folder, Path(config["output_dir"]))
    return found


def task_of_run(run: Run) -> Task:
    """The task of a finished run, without loading its model."""
    if run.record.format > 1:
        return stored_task(read_json(run.folder / MODEL_FOLDER / MANIFEST_FILE))
    labels, counts = tuple(run.record.labels), run.record.audit["classes"]["train"]
    return Classification.of(labels, np.arange(len(labels)).repeat(counts))  # it kept no shares


def _take_over_rows(best: Run, members: Sequence[Run], folder: Path, output_dir: Path) -> None:
    """An ensemble has seen what its members have."""
    hashes = [read_seen(run.folder) for run in members]
    if all(each is not None for each in hashes):
        write_seen(folder, joined(cast(list[Hashes], hashes)))
    if (best.folder / SPLITS_FILE).exists():
        shutil.copyfile(best.folder / SPLITS_FILE, folder / SPLITS_FILE)
    for run, split in itertools.product(members, ("val", "test")):
        copy_texts(run.folder, run.record.fingerprints[split], output_dir)
