"""Which step of a recipe is likely to add most for its time, going by the runs so far."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NotRequired

import numpy as np
from typing_extensions import TypedDict  # before Python 3.12, pydantic reads only this one

from sentiment_lab.experiment.ensemble import task_of_run
from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.run import Run
from sentiment_lab.settings import Positive, Rate
from sentiment_lab.training.ensemble import shares_of

_LEAST_SHARE = 0.05  # a kind of model that adds nothing so far comes last, and is not ruled out
_PART_THAT_MUST_FIT = 0.5  # a learner cuts its work to the time that it has


class Estimate(TypedDict):
    """What a recipe expects of a step, in terms of an earlier step of the same kind."""

    like: str
    time: Positive  # in multiples of that step's
    time_in_folds: NotRequired[Positive]  # in its place, where a small file is cross-validated
    gain: Positive  # on any scale that all the recipe's steps share
    replaces: NotRequired[bool]  # that step was only a draft of this one
    least_weight: NotRequired[Rate]  # that its kind must have earned in an ensemble


@dataclass(frozen=True)
class Outlook:
    """What the finished steps tell of those to come."""

    estimates: Mapping[str, Estimate]
    finished: Mapping[str, Run]  # by step; a trial goes by its folder's name

    @cached_property
    def runs(self) -> dict[str, Run]:
        """Those that are still in the running: all but the drafts of a finished one."""
        drafts = set(map(self.draft_of, self.finished))
        return {name: run for name, run in self.finished.items() if name not in drafts}

    @cached_property
    def shares(self) -> dict[str, float]:
        """What each of them would weigh in an ensemble now."""
        if not (runs := list(self.runs.values())):
            return {}
        answers = [read_predictions(run.folder, tuple(run.record.labels))["val"] for run in runs]
        return dict(zip(self.runs, shares_of(answers, task_of_run(runs[0])).tolist(), strict=True))

    def draft_of(self, step: str) -> str | None:
        """The step that it replaces, if any."""
        estimate = self.estimates.get(step)
        return estimate["like"] if estimate and estimate.get("replaces") else None

    def share_of_kind(self, step: str) -> float:
        """The weight of all the runs that are of a kind with that step."""
        kinds: dict[str, float] = defaultdict(float)
        for name, share in self.shares.items():
            kinds[self._kind(name)] += share
        return kinds[self._kind(step)]

    def seconds(self, step: str) -> float:
        """How long it would take on this machine; for ever, if nothing like it has finished."""
        if (like := self.finished.get(self.estimates[step]["like"])) is None:
            return np.inf
        # A draft reads only some of the rows, so its own time says less than its speed does.
        record = like.record
        rows = record.rows["train"] if record.folds else sum(record.rows.values())
        own = max(seconds_of(like), rows / (record.texts_per_second or np.inf))
        estimate = self.estimates[step]
        times = estimate.get("time_in_folds") if record.folds else None
        return (times or estimate["time"]) * own

    def best(self, steps: Sequence[str], seconds: float) -> str | None:
        """Of the steps that there is time for, the one with the most to add in each second."""
        fitting = [step for step in steps if _PART_THAT_MUST_FIT * self.seconds(step) < seconds]
        return max(fitting, key=self._gain_per_second, default=None)

    def _gain_per_second(self, step: str) -> float:
        share = max(self.share_of_kind(step), _LEAST_SHARE)
        return self.estimates[step]["gain"] * share / self.seconds(step)

    def _kind(self, step: str) -> str:
        return self._kind(self.estimates[step]["like"]) if step in self.estimates else step


def seconds_of(run: Run) -> float:
    """Without the reading of its data, which only the first run pays for."""
    return sum(run.record.seconds.values()) - run.record.seconds["data"]
