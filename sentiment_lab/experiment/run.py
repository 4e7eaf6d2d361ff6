"""The one path that every run takes: build, fit, save, reload, score, record."""

import copy
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import get_args

import yaml

from sentiment_lab.config.compose import check_config
from sentiment_lab.config.resolved import Config, assign, build, build_learner, flatten
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import load_corpus
from sentiment_lab.experiment.ensemble import combine
from sentiment_lab.experiment.finishing import finish, replace_model, withhold
from sentiment_lab.experiment.job import Job, is_done
from sentiment_lab.experiment.provenance import git_commit, own_code, versions
from sentiment_lab.experiment.teaching import teaching_of
from sentiment_lab.files import write_text
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.history import HISTORY_FILE, write_history
from sentiment_lab.runs.predictions import (
    WITHHELD_FILE,
    write_predictions,
    write_texts,
)
from sentiment_lab.runs.record import CONFIG_FILE, RECORD_FILE, Record
from sentiment_lab.runs.rows import write_seen, write_splits
from sentiment_lab.scoring.metrics import Metric
from sentiment_lab.terminal import say
from sentiment_lab.training.fit import Fit, fit, task_of
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context, Deadline, Pruned
from sentiment_lab.training.loggers import Log, open_logs

_TRACEBACK_FILE = "traceback.txt"


def run_job(job: Job, folder: Path, code: Path | None = None) -> Record:
    """Carry out a job, or continue it. Whatever goes wrong ends up in the record."""
    if debugging := job.config.get("trainer", {}).get("fast_dev_run"):  # its scores mean nothing
        job = replace(job, config=job.config | {"score_test": False, "refit": False, "logger": {}})
    config, record = job.config, _new_record(job)
    if (folder / RECORD_FILE).exists():  # the checkpoint stays tied to the data that it came from
        earlier = Record.read(folder)
        record.labels, record.fingerprints = earlier.labels, earlier.fingerprints
    context = Context(
        config["seed"],
        record.title,
        folder=folder,
        on_epoch=partial(_prune, job.cutoffs),
        deadline=Deadline(time.monotonic() + job.seconds, 0) if job.seconds else None,
        notes=record.training,
        seconds=record.seconds,
    )
    try:
        with unmasked_interrupts():
            for name in (_TRACEBACK_FILE, WITHHELD_FILE):
                (folder / name).unlink(missing_ok=True)
            _write_config(config, record, folder)
            record.write(folder)
            make = combine if record.is_ensemble else _train
            _keep(make(config, record, context, code), record, context, folder, code)
            _write_config(config, record, folder)
            if record.folds:
                _note_idle_settings(job.given)
            if record.metrics:
                finish(config, folder, record, code)
                _record_one_epoch(record, context, folder)
        record.status = "debug" if debugging else "finished"
    except Pruned:
        record.status = "pruned"
    except (KeyboardInterrupt, SystemExit):  # the second is how submitit requeues a job
        record.status = "interrupted"
        raise
    except Exception as error:
        record.status, record.error = "failed", _explain(error, folder)
    finally:
        _close(record, context.loggers, folder)
    return record


def finish_as(job: Job, folder: Path, code: Path | None = None) -> None:
    """Make a finished run the run of a job that differs only in `score_test` and `refit`."""
    record = Record.read(folder)
    record.command, record.overrides = job.command, job.overrides
    record.settings |= {key: job.config[key] for key in ("score_test", "refit")}
    logs = _open_logs(job.config, folder, record)
    finish(job.config, folder, record, code)
    _write_config(job.config, record, folder)
    _close(record, logs, folder)


@contextmanager
def unmasked_interrupts() -> Iterator[None]:
    """Ctrl-C inside some libraries, such as OmegaConf, comes out of them as another error."""
    try:
        yield
    except Exception as error:
        earlier = error.__context__
        while earlier and not isinstance(earlier, KeyboardInterrupt):
            earlier = earlier.__context__
        if earlier:
            raise KeyboardInterrupt from error
        raise


def _new_record(job: Job) -> Record:
    config, choices = job.config, job.config["choices"]
    return Record(
        started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
        command=job.command,
        overrides=job.overrides,
        choices=choices,
        settings=flatten(config),
        dataset=choices["dataset"],
        model=choices["model"],
        metric=config["metric"] or Record.metric,
        depends_on_seed=False,
        versions=versions(),
        git_commit=git_commit(),
        tags=config.get("tags") or [],
        notes=config.get("notes") or "",
    )


def _train(config: Config, record: Record, context: Context, code: Path | None) -> Fit:
    folder = context.folder
    assert folder is not None
    check_config(config)  # restores what a plan's JSON has lost, such as keys that are numbers
    with context.stage("data"):
        corpus, record.audit = load_corpus(config["dataset"])
        if teaching := teaching_of(config, corpus, code):
            corpus = teaching.corpus
        splits = {name: corpus.scored(name) for name in ("train", "val", "test")}
        record.dataset, record.labels = corpus.name, list(corpus.labels)
        record.rows = {name: len(split) for name, split in splits.items()}
        record.fingerprints = {name: split.fingerprint for name, split in splits.items()}
        record.folds = 0 if corpus.folds is None else int(corpus.folds.max()) + 1  # -1 is no fold
        write_splits(folder, corpus)
        write_texts(Path(config["output_dir"]), splits["val"])
    task = task_of(corpus, config["metric"], config["threshold"])
    record.metric = config["metric"] or context.choose("metric", task.metric)
    record.code = own_code(config, code)
    record.write(folder)
    if not config["metric"] and task.metric != "accuracy":
        say(f"Metric    {task.metric}, because accuracy would reward ignoring the rarer classes")
    context.loggers = _open_logs(config, folder, record)
    if context.deadline:
        context.deadline = replace(context.deadline, texts=len(corpus.val) + len(corpus.test))
    learner = teaching.student if teaching else build_learner(config)
    record.depends_on_seed = learner.depends_on_seed
    with ThreadPoolExecutor(1) as aside:  # a baseline's fit leaves a core free for the hashing
        hashes = aside.submit(teaching.seen if teaching else lambda: corpus.train.hashes)
        found = fit(learner, corpus, task, context)
    write_seen(folder, hashes.result())
    if record.folds:
        say(
            f"The scores are on {record.rows['val']:,} rows, in {record.folds} folds, each "
            "answered by a model that never saw it. The saved model has learned from all "
            f"{len(corpus.train):,} rows."
        )
    return replace(found, model=teaching.settled(found.model)) if teaching else found


def _note_idle_settings(given: Sequence[str]) -> None:
    """Those that need validation rows, in a run that cross-validates."""
    if idle := [k for k in given if k.startswith("early_stopping.") or k.endswith(".monitor")]:
        say(
            f"{idle[0]} had no effect, since these fits set no validation rows aside. "
            "For a plain split, add dataset.cross_validate=false."
        )


def _keep(found: Fit, record: Record, context: Context, folder: Path, code: Path | None) -> None:
    """Save the model and its held-out answers, and see that it loads."""
    with context.stage("save"):
        replace_model(folder, found.model)
        if found.test:
            withhold(folder, record, found.test)
        asked_later = found.val and not found.test and record.settings["score_test"]
        if not asked_later:  # else scoring test loads it
            Model.load(folder / MODEL_FOLDER, code)
    if found.val:
        with context.stage("score"):
            write_predictions(folder, found.model.labels, {"val": found.val})
            record.metrics = {"val": found.model.task.score(found.val)}
    record.training["temperature"] = found.model.calibration.temperature
    record.parameters, record.device = found.model.classifier.parameters, context.device
    record.texts_per_second = context.texts_per_second


def _prune(cutoffs: Sequence[float], epoch: int, best: float) -> None:
    # A tie must stay a tie, though the cutoffs come from rounded scores.
    if epoch <= len(cutoffs) and best < cutoffs[epoch - 1] - 1e-6:
        raise Pruned


def _write_config(config: Config, record: Record, folder: Path) -> None:
    """With the values that the learner chose for settings that were left null."""
    config = copy.deepcopy(config)
    for key, value in record.training.get("chosen", {}).items():
        assign(config, key, value)
    write_text(folder / CONFIG_FILE, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def _open_logs(config: Config, folder: Path, record: Record) -> list[Log]:
    return open_logs(build(config["logger"]), folder, record)


def _close(record: Record, logs: Sequence[Log], folder: Path) -> None:
    for log in logs:  # first, since a run that is recorded as finished is never redone
        log.end(record)
    record.write(folder)
    if is_done(record):  # and only now, since a resume would have needed these
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
        if "test" in record.metrics:
            (folder / WITHHELD_FILE).unlink(missing_ok=True)


def _record_one_epoch(record: Record, context: Context, folder: Path) -> None:
    """A model without validated epochs counts as one."""
    if not (folder / HISTORY_FILE).exists():
        val = record.metrics["val"]
        row = context.logged | {"epoch": 1, "val_loss": val["log_loss"]}
        row["seconds"] = record.seconds["fit"]
        row |= {f"val_{name}": val[name] for name in get_args(Metric) if name in val}
        write_history(folder, [row])
        for log in context.loggers:
            log.epoch(row)


def _explain(error: Exception, folder: Path) -> str:
    if isinstance(error, UserError | OSError):
        return str(error)
    write_text(folder / _TRACEBACK_FILE, traceback.format_exc())
    return f"{type(error).__name__}: {error} (see {folder / _TRACEBACK_FILE})"
