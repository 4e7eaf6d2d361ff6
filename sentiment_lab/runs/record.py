"""`run.json`: what was run, on what, and how it went."""

from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from sentiment_lab.errors import UserError
from sentiment_lab.files import read_json, write_json
from sentiment_lab.migrations import FORMAT, as_meant_in_format_1, format_of
from sentiment_lab.scoring.metrics import Metric

RECORD_FILE = "run.json"
CONFIG_FILE = "config.yaml"
ENSEMBLE = "ensemble"  # the `model` of a run that combines others

Status = Literal["running", "finished", "failed", "interrupted", "pruned", "debug"]


@dataclass
class Record:
    """The contents of a run's `run.json`. docs/runs.md describes each key."""

    format: int = FORMAT
    status: Status = "running"
    error: str | None = None
    started: str = ""  # ISO 8601, with the offset from UTC
    command: str = ""  # repeats this run alone
    overrides: list[str] = field(default_factory=list)  # those that apply to this run
    choices: dict[str, str] = field(default_factory=dict)  # config group to option
    settings: dict[str, Any] = field(default_factory=dict)  # the resolved config, by dotted key
    dataset: str = ""
    model: str = ""
    metric: Metric = "accuracy"
    depends_on_seed: bool = True
    labels: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)  # by split
    fingerprints: dict[str, str] = field(default_factory=dict)  # by split
    audit: dict[str, Any] = field(default_factory=dict)
    # "val"; "test" unless left unscored; "test_unseen" if some test rows also occur in train
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)  # best_epoch, coverage, ...
    parameters: int = 0
    texts_per_second: float | None = None
    seconds: dict[str, float] = field(default_factory=dict)  # data, prepare, fit, save, score
    versions: dict[str, str] = field(default_factory=dict)
    git_commit: str | None = None
    code: dict[str, str] = field(default_factory=dict)  # a hash of each of the user's own classes
    tags: list[str] = field(default_factory=list)
    notes: str = ""
    device: str = "cpu"
    folds: int = 0  # how many, if the run cross-validated by itself
    refit: bool = False  # whether model/ was fitted on all labelled rows, after the scoring

    @property
    def unscored(self) -> str:
        """Why no rows could be held out to score it on; empty if some were."""
        if self.rows.get("val") != 0:
            return ""
        if self.rows.get("train"):
            return "Its teacher has seen the rows that would score it."
        return "Its data has no labels to score it on."

    @property
    def dataset_settings(self) -> dict[str, Any]:
        """The arguments of the `Dataset` that it read."""
        own = (key for key in self.settings if key.startswith("dataset."))
        return {key.removeprefix("dataset."): self.settings[key] for key in own}

    @property
    def title(self) -> str:
        """The model's name for a reader, with the inputs that its own name does not show."""
        return f"{self.model}+ratios" if self.settings.get("ratio_ngrams") else self.model

    @property
    def is_ensemble(self) -> bool:
        """Whether the run combines others."""
        return self.model == ENSEMBLE

    def write(self, folder: Path) -> None:
        """Save it in a run's folder."""
        write_json(folder / RECORD_FILE, asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "Record":
        """The record in a run's folder, of this format or an earlier one."""
        path = folder / RECORD_FILE
        try:
            stored = read_json(path)
            if not {"format", "status"} <= stored.keys():
                raise ValueError("it is not a run's record")
            if format_of(stored, path) == 1 and (settings := stored.get("settings")):
                settings |= as_meant_in_format_1(settings)
            # A field that came later than the record keeps its default.
            return cls(
                **{each.name: stored[each.name] for each in fields(cls) if each.name in stored}
            )
        except (OSError, ValueError, AttributeError, TypeError) as error:
            raise UserError(
                f"{path} is damaged ({type(error).__name__}: {error}). "
                "Restore it from a copy, or repeat the run."
            ) from error


def find_runs(folder: Path) -> list[Path]:
    """The folders of all runs at or under `folder`."""
    if not folder.is_dir():
        raise UserError(
            f"There is no folder '{folder}'. Name a run's folder or a folder of runs, "
            "such as outputs, right after the command."
        )
    return sorted(path.parent for path in folder.rglob(RECORD_FILE))
