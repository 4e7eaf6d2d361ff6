"""The one path that every run takes: data, fit, save, reload, calibrate, score, record."""

import copy
import shutil
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from sentiment_lab.config.resolved import Config, assign, build, build_learner, flatten
from sentiment_lab.data.corpus import Corpus, Split
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import load_corpus
from sentiment_lab.experiment.job import Job, is_done
from sentiment_lab.experiment.provenance import git_commit, versions
from sentiment_lab.files import write_text
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.history import HISTORY_FILE, write_history
from sentiment_lab.runs.predictions import read_predictions, write_predictions, write_texts
from sentiment_lab.runs.record import RECORD_FILE, Record
from sentiment_lab.scoring.metrics import METRICS, decide, score
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.tasks.calibration import fit_temperature, softmax
from sentiment_lab.training.learner import CHECKPOINT_FILE, Context, Deadline, Pruned, TrainingData
from sentiment_lab.training.loggers import Log

_TRACEBACK_FILE = "traceback.txt"
_NOT_FINITE = "The model's outputs are NaN or infinite. Check its settings."


def run_job(job: Job, folder: Path, code: Path | None = None) -> Record:
    """Carry out a job, or continue it. Whatever goes wrong ends up in the record."""
    config, record, started = job.config, _new_record(job), time.monotonic()
    if (folder / RECORD_FILE).exists():  # the checkpoint stays tied to the data that it came from
        earlier = Record.read(folder)
        record.labels, record.fingerprints = earlier.labels, earlier.fingerprints
    context = _context(job, folder, record, code)
    try:
        with unmasked_interrupts():
            (folder / _TRACEBACK_FILE).unlink(missing_ok=True)
            _write_config(config, record, folder)
            record.write(folder)
            corpus = _load(config, record, context)
            context.loggers = _open_logs(config, folder, record)
            if job.seconds:
                texts = len(corpus.val) + len(corpus.test)
                context.deadline = Deadline(started + job.seconds, texts)
            _train(config, corpus, record, context)
            _write_config(config, record, folder)
            with context.stage("score"):
                model = _validate(config, corpus, record, context)
                if config["score_test"]:
                    _test(config, corpus, model, record, folder)
            _record_one_epoch(record, context)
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
    context = _context(job, folder, record, code)
    context.loggers = _open_logs(job.config, folder, record)
    with context.stage("score"):
        corpus, model = load_corpus(job.config["dataset"])[0], _reload(context)
        _test(job.config, corpus, model, record, folder)
    _write_config(job.config, record, folder)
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
        started=datetime.now().astimezone().isoformat(timespec="milliseconds"),
        command=job.command,
        overrides=job.overrides,
        choices=choices,
        settings=flatten(job.config),
        dataset=choices["dataset"],
        model=choices["model"],
        metric=job.config["metric"],
        versions=versions(),
        git_commit=git_commit(),
        tags=job.config.get("tags") or [],
        notes=job.config.get("notes") or "",
    )


def _context(job: Job, folder: Path, record: Record, code: Path | None) -> Context:
    return Context(
        folder,
        job.config["seed"],
        job.config["metric"],
        on_epoch=partial(_prune, job.cutoffs),
        notes=record.training,
        seconds=record.seconds,
        code=code,
    )


def _prune(cutoffs: Sequence[float], epoch: int, best: float) -> None:
    # A tie must stay a tie, though the cutoffs come from rounded scores.
    if epoch <= len(cutoffs) and best < cutoffs[epoch - 1] - 1e-6:
        raise Pruned


def _write_config(config: Config, record: Record, folder: Path) -> None:
    """With the values that the learner chose for settings that were left null."""
    config = copy.deepcopy(config)
    for key, value in record.training.get("chosen", {}).items():
        assign(config, key, value)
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
        if not np.isfinite(classifier.logits(corpus.val.texts[:1])).all():
            raise UserError(_NOT_FINITE)
        shutil.rmtree(context.folder / MODEL_FOLDER, ignore_errors=True)  # an interrupted run's
        model = Model(
            classifier, corpus.labels, threshold=config["threshold"], schema=corpus.schema
        )
        model.save(context.folder / MODEL_FOLDER)


def _reload(context: Context) -> Model:
    """Only the model as loaded from its folder is scored, so the figures describe what ships."""
    return Model.load(context.folder / MODEL_FOLDER, context.code)


def _validate(config: Config, corpus: Corpus, record: Record, context: Context) -> Model:
    model, logits = _reload(context), context.held_out_logits
    if logits is None:
        logits = _timed_logits(model, corpus.val, record)
    temperature = record.training["temperature"] = fit_temperature(logits, corpus.val.targets)
    answers = _answers(config, model, corpus.val, logits / temperature)
    record.parameters = model.classifier.parameters
    record.metrics = {"val": _scores(model, answers)}
    write_predictions(context.folder, corpus.labels, {"val": answers})
    return model.calibrated(temperature)


def _test(config: Config, corpus: Corpus, model: Model, record: Record, folder: Path) -> None:
    answers = _answers(config, model, corpus.test, _timed_logits(model, corpus.test, record))
    record.metrics["test"] = _scores(model, answers)
    if corpus.test_seen.any() and not corpus.test_seen.all():
        record.metrics["test_unseen"] = _scores(model, answers, ~corpus.test_seen)
    splits = read_predictions(folder, corpus.labels) | {"test": answers}
    write_predictions(folder, corpus.labels, splits)


def _record_one_epoch(record: Record, context: Context) -> None:
    """A model without epochs counts as one."""
    if not (context.folder / HISTORY_FILE).exists():
        val = record.metrics["val"]
        row = {"epoch": 1, "val_loss": val["log_loss"], "seconds": record.seconds["fit"]}
        row |= {f"val_{name}": val[name] for name in METRICS}
        write_history(context.folder, [row])
        for log in context.loggers:
            log.epoch(row)


def _timed_logits(model: Model, split: Split, record: Record) -> NDArray[np.float64]:
    started = time.perf_counter()
    logits = model.logits(split.texts)
    record.texts_per_second = len(split) / (time.perf_counter() - started)
    if not np.isfinite(logits).all():
        raise UserError(_NOT_FINITE)
    return logits


def _answers(
    config: Config, model: Model, split: Split, logits: NDArray[np.float64]
) -> Predictions:
    write_texts(Path(config["output_dir"]), split)
    probabilities = softmax(logits)
    predicted = decide(probabilities, model.threshold)
    return Predictions(split.ids, split.targets, predicted, probabilities)


def _scores(model: Model, part: Predictions, rows: Any = slice(None)) -> dict[str, Any]:
    return score(model.labels, part.truth[rows], part.predicted[rows], part.probabilities[rows])


def _explain(error: Exception, folder: Path) -> str:
    if isinstance(error, UserError | OSError):
        return str(error)
    write_text(folder / _TRACEBACK_FILE, traceback.format_exc())
    return f"{type(error).__name__}: {error} (see {folder / _TRACEBACK_FILE})"
