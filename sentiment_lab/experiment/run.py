"""The one path that every run takes: data, fit, calibrate, save, reload, score, record."""

import shutil
import time
import traceback
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from sentiment_lab.analysis.audit_text import summary
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.config import Config, build_learner, flatten
from sentiment_lab.experiment.corpora import load_corpus
from sentiment_lab.experiment.plan import Job
from sentiment_lab.experiment.provenance import git_commit, versions
from sentiment_lab.files import write_text
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.history import HISTORY_FILE, write_history
from sentiment_lab.runs.predictions import Predictions, write_predictions, write_texts
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.scores import METRICS, decide, score
from sentiment_lab.terminal import say
from sentiment_lab.training.calibration import fit_temperature
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context, TrainingData


def run_job(
    job: Job,
    folder: Path,
    code: Path | None = None,
    on_epoch: Callable[[int, float], None] | None = None,
) -> Record:
    """Carry out a job, or continue it. Whatever goes wrong ends up in the record."""
    config, record = job.config, _new_record(job)
    context = Context(
        folder,
        config["seed"],
        config["metric"],
        on_epoch=on_epoch,
        notes=record.training,
        seconds=record.seconds,
    )
    try:
        write_text(
            folder / "config.yaml", yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
        )
        record.write(folder)
        corpus = _load(config, record, context)
        _train(config, corpus, record, context)
        _score(config, corpus, record, context, code)
        record.status = "finished"
    except KeyboardInterrupt:
        record.status = "interrupted"
        raise
    except Exception as error:
        record.status, record.error = "failed", _explain(error, folder)
    finally:
        record.write(folder)
    if record.status == "finished":
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    return record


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


def _load(config: Config, record: Record, context: Context) -> Corpus:
    with context.stage("data"):
        corpus, record.audit, is_new = load_corpus(config["dataset"])
        splits = {"train": corpus.train, "val": corpus.val, "test": corpus.test}
        record.dataset, record.labels = corpus.name, list(corpus.labels)
        record.rows = {name: len(split) for name, split in splits.items()}
        record.fingerprints = {name: split.fingerprint for name, split in splits.items()}
    record.write(context.folder)
    if is_new:
        say(summary(record.audit))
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
        write_history(context.folder, [row | {f"val_{name}": val[name] for name in METRICS}])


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
    write_text(folder / "traceback.txt", traceback.format_exc())
    return f"{type(error).__name__}: {error} (see {folder / 'traceback.txt'})"
