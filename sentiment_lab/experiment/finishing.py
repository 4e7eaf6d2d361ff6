"""What may follow a run's validation, at once or once it has won: its test scores, and a refit."""

import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.config.resolved import Config, build_learner, read_config
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.data.duplicates import has_copy_among, joined
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.data import corpus_of
from sentiment_lab.experiment.teaching import teaching_of
from sentiment_lab.inference.ensemble import Ensemble
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.models.devices import if_present
from sentiment_lab.runs.predictions import (
    WITHHELD_FILE,
    read_predictions,
    read_texts,
    write_predictions,
    write_texts,
)
from sentiment_lab.runs.record import CONFIG_FILE, Record
from sentiment_lab.runs.rows import read_seen, write_seen
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.scores import score
from sentiment_lab.terminal import say
from sentiment_lab.training.fit import refit
from sentiment_lab.training.learner import Context


def finish(config: Config, folder: Path, record: Record, code: Path | None) -> None:
    """Do what the config asks for and the record lacks."""
    context = Context(seconds=record.seconds)
    if config["score_test"] and "test" not in record.metrics:
        with context.stage("score"):
            _score_test(folder, record, test_answers(folder, record, code))
        record.write(folder)  # so that no resume asks a refitted model about those rows
    # A run that cross-validates has learned from all its rows already.
    if config["refit"] and not record.refit and not record.folds:
        with context.stage("refit"):
            _refit(folder, record, code)


def test_answers(folder: Path, record: Record, code: Path | None) -> Predictions:
    """A run's answers on test: those that it keeps, or else those of its model as it loads."""
    labels = tuple(record.labels)
    if "test" in record.metrics:
        return read_predictions(folder, labels)["test"]
    if (folder / WITHHELD_FILE).exists():
        return read_predictions(folder, labels, WITHHELD_FILE)["test"]
    if record.refit or record.folds:
        raise UserError(f"'{folder}' has lost its {WITHHELD_FILE}. Repeat the run.")
    test = _corpus(folder, record).test
    model = Model.load(folder / MODEL_FOLDER, code, if_present(record.device))
    started = time.perf_counter()
    answers = model.answer(test)
    record.texts_per_second = len(test) / (time.perf_counter() - started)
    if not np.isfinite(answers.probabilities).all():
        raise UserError("The model's outputs are NaN or infinite. Check its settings.")
    write_texts(Path(record.settings["output_dir"]), test)
    return answers


def withhold(folder: Path, record: Record, answers: Predictions) -> None:
    """Keep test answers unscored, for a model that cannot be asked about those rows later."""
    write_predictions(folder, tuple(record.labels), {"test": answers}, WITHHELD_FILE)


def replace_model(folder: Path, model: Model) -> None:
    """Save a run's model. An earlier one stays until the new one is whole."""
    draft = folder / f".partial-{MODEL_FOLDER}"
    shutil.rmtree(draft, ignore_errors=True)
    model.save(draft)
    shutil.rmtree(folder / MODEL_FOLDER, ignore_errors=True)
    draft.rename(folder / MODEL_FOLDER)


def _score_test(folder: Path, record: Record, answers: Predictions) -> None:
    labels = tuple(record.labels)
    record.metrics["test"] = score(labels, answers)
    seen = _also_in_train(folder, record)
    if seen.any() and not seen.all():
        record.metrics["test_unseen"] = score(labels, answers.take(~seen))
    write_predictions(folder, labels, read_predictions(folder, labels) | {"test": answers})


def _also_in_train(folder: Path, record: Record) -> NDArray[np.bool_]:
    """For each test row. Only a supplied test set can have any."""
    nothing = np.zeros(record.rows["test"], bool)
    if "test" in record.audit["drawn"]:
        return nothing
    if "members" not in record.training:
        return _corpus(folder, record).test_seen
    # An ensemble goes by what its runs keep, since their data may be gone.
    members = [Path(member) for member in record.training["members"]]
    if any(Record.read(member).refit for member in members):
        return nothing
    texts, hashes = read_texts(folder, record.fingerprints["test"]), read_seen(folder)
    if texts is None or hashes is None:
        return nothing
    return has_copy_among(texts["text"].to_pylist(), hashes)


def _refit(folder: Path, record: Record, code: Path | None) -> None:
    if "test" not in record.metrics:
        withhold(folder, record, test_answers(folder, record, code))
    rows = _corpus(folder, record).labelled()
    say(f"Fitting again on all {len(rows):,} labelled rows. The scores stay those held out.")
    model = _fitted_on_all(Model.load(folder / MODEL_FOLDER, code), folder, record, code)
    # First: leaving out too many rows is the safer mistake. A student has seen other texts too.
    earlier = read_seen(folder)
    write_seen(folder, rows.hashes if earlier is None else joined([earlier, rows.hashes]))
    replace_model(folder, model)
    record.refit = True


def _fitted_on_all(model: Model, folder: Path, record: Record, code: Path | None) -> Model:
    if isinstance(ensemble := model.classifier, Ensemble):  # which keeps its weights
        runs = zip(ensemble.members, map(Path, record.training["members"]), strict=True)
        members = [_fitted_on_all(member, run, Record.read(run), code) for member, run in runs]
        return replace(model, classifier=replace(ensemble, members=members))
    config = read_config(folder / CONFIG_FILE)
    earlier = Context(config["seed"], notes=record.training)
    corpus = _corpus(folder, record)
    teaching = teaching_of(config, corpus, code)
    return refit(teaching.student if teaching else build_learner(config), corpus, model, earlier)


def _corpus(folder: Path, record: Record) -> Corpus:
    return corpus_of(read_config(folder / CONFIG_FILE)["dataset"], record, ("val", "test"))
