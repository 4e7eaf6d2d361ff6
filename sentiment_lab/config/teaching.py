"""The defaults that `teacher=RUN` brings: the teacher's data, and what suits a student."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from sentiment_lab.config.resolved import RESERVED, Config, holds_objects, read_config
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import CONFIG_FILE, Record
from sentiment_lab.runs.selection import best_run

# A student has many rows with exact targets, so it needs little to keep it from overfitting.
_OF_SMALL_NETWORKS = {
    "ratio_ngrams": 0,  # texts that are made of one another would give each other's targets away
    "min_count": 1,
    "word_dropout": 0.0,
    "vector_dropout": 0.0,
    "model.dropout": 0.1,
    "batch_size": 128,
    "head.hidden_sizes": [128],  # lets what one filter finds change what another means
}


def can_be_taught(config: Config) -> bool:
    """Whether the job trains a network."""
    return "trainer" in config


def find_teacher(named: str) -> Path:
    """The finished run that `teacher` names: its own folder, or one of which it is the best."""
    if not (folder := Path(named).expanduser()).is_dir():
        raise UserError(f"There is no folder '{named}'. Set teacher to a finished run's folder.")
    run = best_run(folder)
    if (status := Record.read(run).status) != "finished":
        raise UserError(f"The teacher '{run}' is {status}. Resume it, or name a finished run.")
    return run


def data_defaults(run: Path, option: str | None, usual: Callable[[str], Config]) -> dict[str, Any]:
    """The teacher's data and metric by dotted key, unless `option` chooses another data set.

    `usual` gives the settings that an option of the `dataset` group has anyway.
    """
    config = read_config(run / CONFIG_FILE)
    if option not in (None, own := config["choices"]["dataset"]):
        return {}
    usually = usual(own)
    settings = {
        f"dataset.{key}": value
        for key, value in config["dataset"].items()
        # A run may come from anyone, so it never gets to name code.
        if value != usually.get(key) and key not in RESERVED and not holds_objects(value)
    }
    decision = {key: config[key] for key in ("metric", "threshold") if config[key] is not None}
    return {"dataset": own, **settings, **decision}


def student_defaults(run: Path, config: Config, given: Collection[str]) -> dict[str, Any]:
    """By dotted key, for a job with this config whose user has set the keys of `given`."""
    from sentiment_lab.training.distillation.teacher import encoders_in

    # The teacher's probabilities are calibrated, and weights would bend them.
    defaults: dict[str, Any] = {"class_weights": "none"}
    if "tokenizer" not in config:
        return defaults
    defaults |= _OF_SMALL_NETWORKS
    if not (encoder := next(iter(encoders_in(run).values()), None)):
        return defaults
    chosen = {"tokenizer": "pretrained", "embedding": "distilled"}
    chosen |= {group: config["choices"].get(group) for group in chosen if group in given}
    if chosen["embedding"] not in ("distilled", "random") and "tokenizer" not in given:
        del chosen["tokenizer"]  # the vectors of a file are those of whole words
    for group, option in chosen.items():
        if option in ("pretrained", "distilled") and f"{group}.name" not in given:
            defaults |= {f"{group}.{key}": value for key, value in encoder.items() if value}
    return chosen | defaults
