"""The one path that every run takes: data, fit, calibrate, save, reload, score, record."""

import shutil
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.config import Config, build, build_learner, flatten
from sentiment_lab.experiment.corpora import load_corpus
from sentiment_lab.experiment.plan import Job, is_done
from sentiment_lab.experiment.provenance import git_commit, versions
from sentiment_lab.files import write_text
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.history import HISTORY_FILE, write_history
from sentiment_lab.runs.predictions import Predictions, write_predictions, write_texts
from sentiment_lab.runs.record import RECORD_FILE, Record
from sentiment_lab.runs.scores import METRICS, decide, score
from sentiment_lab.training.calibration import fit_temperature
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context, Pruned, TrainingData
from sentiment_lab.training.loggers import Log

_TRACEBACK_FILE = "traceback.txt"


def run_job(job: Job, folder: Path, code: Path | None = None) -> Record:
    """Carry out a job, or continue it. Whatever goes wrong ends up in the record."""
    config, record = job.config, _new_record(job)
    if (folder / RECORD_FILE).exists():  # the checkpoint stays tied to the data that it came from
        earlier = Record.read(folder)
        record.labels, record.fingerprints = earlier.labels, earlier.fingerprints
    context = _context(job, folder, record)
    try:
        with unmasked_interrupts():
            (folder / _TRACEBACK_FILE).unlink(missing_ok=True)
            _write_config(config, folder)
            record.write(folder)
            corpus = _load(config, record, context)
            context = replace(context, loggers=_open_logs(config, folder, record))
            _train(config, corpus, record, context)
            _score(config, corpus, record, context, code)
        record.status = "finished"
    except Pruned:
        record.status = "pruned"
    except KeyboardInterrupt:
        record.status = "interrupted"
        raise
    except Exception as error:
        record.status, record.error = "failed", _explain(error, folder)
    finally:
        _close(record, context)
    if is_done(record):
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return record


def score_test(job: Job, folder: Path, code: Path | None = None) -> None:
    """Add the test scores to a run that finished without them, and make it that job's run."""
    record = Record.read(folder)
    record.command, record.overrides = job.command, job.overrides
    record.settings["score_test"] = True
    context = replace(_context(job, folder, record), loggers=_open_logs(job.config, folder, record))
    _score(job.config, load_corpus(job.config["dataset"])[0], record, context, code)
    _write_config(job.config, folder)
    _close(record, context)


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
    choices = job.config["choices"]
    return Record(
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        command=job.command,
        overrides=job.overrides,
        choices=choices,
        settings=flatten(job.config),
        dataset=choices["dataset"],
        model=choices["model"],
        metric=job.config["metric"],
        versions=versions(),
        git_commit=git_commit(),
    )


def _context(job: Job, folder: Path, record: Record) -> Context:
    return Context(
        folder,
        job.config["seed"],
        job.config["metric"],
        on_epoch=partial(_prune, job.cutoffs),
        notes=record.training,
        seconds=record.seconds,
    )


def _prune(cutoffs: Sequence[float], epoch: int, best: float) -> None:
    # A tie must stay a tie, though the cutoffs come from rounded scores.
    if epoch <= len(cutoffs) and best < cutoffs[epoch - 1] - 1e-6:
        raise Pruned


def _write_config(config: Config, folder: Path) -> None:
    write_text(folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True))


def _open_logs(config: Config, folder: Path, record: Record) -> list[Log]:
    return [build(config["logger"]).open(folder, record)] if config["logger"] else []


def _close(record: Record, context: Context) -> None:
    for log in context.loggers:  # first, since a run that is recorded as finished is never redone
        log.end(record)
    record.write(context.folder)


def _load(config: Config, record: Record, context: Context) -> Corpus:
    with context.stage("data"):
        corpus, record.audit = load_corpus(config["dataset"])
        splits = {"train": corpus.train, "val": corpus.val, "test": corpus.test}
        record.dataset, record.labels = corpus.name, list(corpus.labels)
        record.rows = {name: len(split) for name, split in splits.items()}
        record.fingerprints = {name: split.fingerprint for name, split in splits.items()}
    record.write(context.folder)
    if config["threshold"] is not None and len(corpus.labels) != 2:
        raise UserError(
            f"A threshold needs two classes, and the data has {len(corpus.labels)}. "
            "Set threshold=null."
        )
    return corpus


def _train(config: Config, corpus: Corpus, record: Record, context: Context) -> None:
    learner = build_learner(config)
    record.depends_on_seed = learner.depends_on_seed
    classifier = learner.fit(TrainingData.of(corpus), context)
    with context.stage("save"):
        logits = classifier.logits(corpus.val.texts)
        if not np.isfinite(logits).all():
            raise UserError("The model's outputs are NaN or infinite. Check its settings.")
        temperature = record.training["temperature"] = fit_temperature(logits, corpus.val.labels)
        shutil.rmtree(context.folder / MODEL_FOLDER, ignore_errors=True)  # an interrupted run's
        model = Model(classifier, corpus.labels, temperature, config["threshold"])
        model.save(context.folder / MODEL_FOLDER)


def _score(
    config: Config, corpus: Corpus, record: Record, context: Context, code: Path | None
) -> None:
    """Score the model as loaded from its folder, so that the figures describe what ships."""
    with context.stage("score"):
        model = Model.load(context.folder / MODEL_FOLDER, code)
        splits = {"val": corpus.val} | ({"test": corpus.test} if config["score_test"] else {})
        started = time.perf_counter()
        answers = {name: _predict(model, split) for name, split in splits.items()}
        record.texts_per_second = sum(map(len, splits.values())) / (time.perf_counter() - started)
        record.parameters = model.classifier.parameters
        record.metrics = {name: _scores(model, part) for name, part in answers.items()}
        if "test" in answers and corpus.test_seen.any() and not corpus.test_seen.all():
            record.metrics["test_unseen"] = _scores(model, answers["test"], ~corpus.test_seen)
        write_predictions(context.folder, corpus.labels, answers)
        for split in splits.values():
            write_texts(Path(config["output_dir"]), split)
    if not (context.folder / HISTORY_FILE).exists():  # a model without epochs counts as one
        val = record.metrics["val"]
        row = {"epoch": 1, "val_loss": val["log_loss"], "seconds": record.seconds["fit"]}
        row |= {f"val_{name}": val[name] for name in METRICS}
        write_history(context.folder, [row])
        for log in context.loggers:
            log.epoch(row)


def _predict(model: Model, split: Split) -> Predictions:
    probabilities = model.probabilities(split.texts)
    return Predictions(
        split.ids, split.labels, decide(probabilities, model.threshold), probabilities
    )


def _scores(model: Model, part: Predictions, rows: Any = slice(None)) -> dict[str, Any]:
    return score(model.labels, part.truth[rows], part.predicted[rows], part.probabilities[rows])


def _explain(error: Exception, folder: Path) -> str:
    if isinstance(error, UserError | OSError):
        return str(error)
    write_text(folder / _TRACEBACK_FILE, traceback.format_exc())
    return f"{type(error).__name__}: {error} (see {folder / _TRACEBACK_FILE})"
