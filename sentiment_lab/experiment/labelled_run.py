"""What a run tells of its labels: which texts have one, and what fewer would have given."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from sentiment_lab.config.groups import BUILT_IN
from sentiment_lab.config.resolved import Config, build, build_learner, children, read_config
from sentiment_lab.data.duplicates import text_hashes
from sentiment_lab.data.source import Contents
from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.registry import make_importable
from sentiment_lab.runs.predictions import read_predictions, read_texts
from sentiment_lab.runs.record import CONFIG_FILE, ENSEMBLE, RECORD_FILE, Record
from sentiment_lab.runs.rows import Hashes, read_seen
from sentiment_lab.terminal import progress, say
from sentiment_lab.training.curve import Point, point

_SHARES = (0.25, 0.5)


@dataclass(frozen=True)
class LabelledRun:
    """A model with the run that it came from."""

    model: Model
    folder: Path
    record: Record
    config: Config
    allow_code: Path | None  # the folder of the user's own classes, if they are trusted

    @classmethod
    def of(cls, model: Model, allow_code: Path | None = None) -> Self | None:
        """None for a model that was moved away from its run."""
        own = model.folder and model.folder.absolute()
        if not (own and own.name == MODEL_FOLDER and (own.parent / RECORD_FILE).is_file()):
            return None
        run = own.parent
        return cls(model, run, Record.read(run), read_config(run / CONFIG_FILE), allow_code)

    @property
    def scorable(self) -> int:
        """How many of its labelled rows were not picked by `suggest`."""
        audit = self.record.audit
        return sum(audit["rows"].values()) - audit.get("picked", 0)

    def cached_model(self) -> Model:
        """The model, reading through the vector cache if its encoder is frozen."""
        settings = self.config["model"]
        if not (self.record.model == "probe" or settings.get("freeze")):
            return self.model
        from sentiment_lab.training.learners.cached import CachedProbe

        saved: Any = self.model.classifier
        return replace(self.model, classifier=CachedProbe(saved, settings["name"]))

    def labelled(self) -> Hashes:
        """The `text_hashes` of all that its data labels, now or when the run read it."""
        hashes = [np.empty(0, np.int64)]
        # A student has also seen texts that have no label.
        if not self.config.get("teacher") and (seen := read_seen(self.folder)) is not None:
            hashes.append(seen)
        for split in ("val", "test"):
            if (texts := read_texts(self.folder, self.record.fingerprints[split])) is not None:
                hashes.append(text_hashes(texts["text"].to_pylist()))
        if isinstance(contents := self._contents, Contents):
            hashes.append(text_hashes(contents.labelled.rows.texts + contents.labelled.unused))
        else:
            say(f"Only the texts that the run has kept are known to be labelled. {contents}")
        return np.concatenate(hashes)

    def curve(self) -> list[Point]:
        """Held-out answers after a quarter, half and all of its rows. An error says why not."""
        record = self.record
        if self.config.get("teacher"):
            raise UserError("This model is a student. Ask about its teacher.")
        if not record.rows["train"]:
            raise UserError("This model had no labels, so it has no held-out answers.")
        if record.model == ENSEMBLE:
            raise UserError("This model is an ensemble. Ask about one of its runs.")
        if not isinstance(contents := self._contents, Contents):
            raise contents
        corpus = self._dataset.split(contents)
        if any(corpus.scored(s).fingerprint != record.fingerprints[s] for s in ("train", "val")):
            raise UserError("The run's data has changed, or splits differently now. Train again.")
        self._check_trusted(self.config)
        learner, in_folds = build_learner(self.config), corpus.folds is not None
        points = [
            point(learner, corpus, self.model, share, self.config["seed"])
            for share in progress([*_SHARES, 1] if in_folds else _SHARES, desc="Sizes", unit="size")
        ]
        if not in_folds:
            answers = read_predictions(self.folder, corpus.labels)["val"]
            points.append(Point(len(corpus.train), answers))
        return points

    @cached_property
    def _dataset(self) -> Any:
        self._check_trusted(self.config["dataset"])
        return build(self.config["dataset"])

    @cached_property
    def _contents(self) -> Contents | UserError:
        try:
            return self._dataset.read()
        except (UserError, OSError) as error:
            return UserError(f"The run's data cannot be read: {error}")

    def _check_trusted(self, node: Config) -> None:
        """A run may come from anyone, and building its config calls whatever that names."""
        if self.allow_code:
            make_importable(self.allow_code)
            return
        files = (path.read_text(encoding="utf-8") for path in BUILT_IN.rglob("*.yaml"))
        ours = {name for text in files for name in re.findall(r"_target_: *([\w.]+)", text)}
        if foreign := sorted(_targets(node) - ours):
            raise UserError(
                f"The run uses '{foreign[0]}', which is not part of sentiment_lab. If you trust "
                "that code, name its folder with --allow-code DIR."
            )


def _targets(node: Any) -> set[str]:
    if not isinstance(node, dict | list):
        return set()
    found = (
        {str(child)} if key == "_target_" else _targets(child) for key, child in children(node)
    )
    return set[str]().union(*found)
