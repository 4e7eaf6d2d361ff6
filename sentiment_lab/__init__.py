"""Config-driven experiments in sentiment classification.

Each function imports what it needs when called, so importing the package costs nothing.
"""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

    from sentiment_lab.estimator import SentimentClassifier
    from sentiment_lab.inference.model import Model
    from sentiment_lab.training.lightning.datamodule import SentimentData
    from sentiment_lab.training.lightning.module import SentimentModule

__all__ = ["SentimentClassifier", "build", "compare", "load", "train"]

Folder = str | PathLike[str]


def train(
    overrides: str | Iterable[str] = (),
    *,
    data: "pd.DataFrame | Mapping[str, pd.DataFrame] | None" = None,
    sweep: bool = False,
    config_dir: Folder | None = None,
) -> Path:
    """Train as the command line does, and return the run's or the sweep's folder.

    `data` takes the place of `dataset.path`: a DataFrame, or a dict of them by split.
    For a recipe such as `experiment=auto`, it is the folder of the run that was chosen.
    """
    from sentiment_lab.config.overrides import split_words
    from sentiment_lab.errors import UserError
    from sentiment_lab.experiment.execution import records, start
    from sentiment_lab.experiment.plan import make_plan
    from sentiment_lab.experiment.winner import winner

    words = split_words(overrides) if isinstance(overrides, str) else list(overrides)
    if data is not None:
        from sentiment_lab.experiment.frames import with_data

        words = with_data(words, data)
    sweep = sweep or "-m" in words
    plan = make_plan(
        [w for w in words if w != "-m"], sweep, Path(config_dir) if config_dir else None
    )
    folder = start(plan)
    errors = [record.error for record in records(plan, folder) if record and record.error]
    if len(errors) == len(plan.jobs):
        raise UserError("\n".join(dict.fromkeys(errors)))
    chosen = plan.recipe and winner(plan, folder)
    return folder / chosen[0].name if chosen else folder


def build(
    overrides: str | Iterable[str] = (), *, config_dir: Folder | None = None
) -> tuple["SentimentModule", "SentimentData"]:
    """An untrained LightningModule and its LightningDataModule, for a Trainer of your own."""
    from sentiment_lab.config.overrides import split_words
    from sentiment_lab.experiment.build import lightning_parts

    words = split_words(overrides) if isinstance(overrides, str) else list(overrides)
    return lightning_parts(words, Path(config_dir) if config_dir else None)


def load(run: Folder, allow_code: Folder | None = None, device: str | None = None) -> "Model":
    """The model of a run, of the best run in a folder of runs, or of an export.

    `device` is such as "cpu" or "cuda:1". Without one, only a transformer takes a GPU.
    """
    from sentiment_lab.errors import UserError
    from sentiment_lab.inference.model import MANIFEST_FILE, MODEL_FOLDER, Model
    from sentiment_lab.runs.record import Record
    from sentiment_lab.runs.selection import best_run

    folder = Path(run).expanduser()
    if not (folder / MANIFEST_FILE).exists():
        if (folder / "model.onnx").exists():
            from sentiment_lab.inference.export.upgrade import load_without_manifest

            return load_without_manifest(folder)
        chosen = best_run(folder)
        folder = chosen / MODEL_FOLDER
        if not folder.exists() and (record := Record.read(chosen)).status != "finished":
            raise UserError(
                f"'{chosen}' has no model: the run is {record.status}. Resume it, or name another."
            )
    return Model.load(folder, Path(allow_code).expanduser() if allow_code else None, device)


def compare(dirs: Folder | Iterable[Folder] = "outputs") -> "pd.DataFrame":
    """The leaderboard of all runs under the folders, one row per configuration."""
    from sentiment_lab.analysis.leaderboard.formats import to_frame
    from sentiment_lab.analysis.leaderboard.ranking import leaderboard

    folders = [dirs] if isinstance(dirs, str | PathLike) else dirs
    return to_frame(leaderboard([Path(folder).expanduser() for folder in folders]))


def __getattr__(name: str) -> Any:
    if name == "SentimentClassifier":  # it imports scikit-learn
        from sentiment_lab.estimator import SentimentClassifier

        return SentimentClassifier
    raise AttributeError(f"module 'sentiment_lab' has no attribute '{name}'")
