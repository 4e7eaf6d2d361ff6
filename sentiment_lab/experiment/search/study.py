"""Optuna's part in a search: its study of the trials so far, and where to look next."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState, create_trial

from sentiment_lab.errors import UserError
from sentiment_lab.experiment.job import Point
from sentiment_lab.experiment.search.space import Choice, Interval, Space
from sentiment_lab.runs.record import Record
from sentiment_lab.scoring.metrics import goodness

STUDY_FILE = "study.db"

_RANDOM_DRAWS = 1000  # without a new point among them, the space is used up
_STATES = {"finished": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


class Study:
    """Starts empty and is told every trial, so that no kill can leave it at odds with the runs."""

    def __init__(self, folder: Path, space: Space, seed: int) -> None:
        self.space, self.seed = space, seed
        self.distributions = {key: _distribution(each) for key, each in space.dimensions.items()}
        for path in folder.glob(f"{STUDY_FILE}*"):  # with SQLite's journal
            path.unlink()
        self.study = _new_study(
            storage=f"sqlite:///{quote(str(folder / STUDY_FILE))}",
            study_name="search",
        )

    def tell(self, run: str, point: Point, record: Record, curve: Sequence[float]) -> None:
        """Add a trial that has ended, with its best score by each epoch."""
        state = _STATES.get(record.status, TrialState.FAIL)
        value = None
        if state is TrialState.COMPLETE:
            if record.unscored:
                raise UserError(
                    f"A search needs scores, and {run} has none. {record.unscored} "
                    "Train it without search=, or with validation rows that it has not seen."
                )
            value = goodness(record.metric, record.metrics["val"][record.metric])
        self.study.add_trial(
            self._trial(
                point,
                state,
                value=value,
                intermediate_values=dict(enumerate(curve, 1)),
                user_attrs={"run": run},
            )
        )

    def ask(self, running: Sequence[Point]) -> Iterator[Point]:
        """The most promising point, then random ones in case that has been tried.

        They follow from the seed and the trials so far, so a resumed search takes the same path.
        """
        trials = [
            # The sampler overlooks a failure, and would keep returning to its cause.
            self._trial(t.params, TrialState.PRUNED) if t.state is TrialState.FAIL else t
            for t in self.study.get_trials(deepcopy=False)
        ] + [self._trial(point, TrialState.RUNNING) for point in running]
        seed = int(np.random.SeedSequence([self.seed, len(trials)]).generate_state(1)[0])
        # Drawing makes a trial. In these copies, a draw that is not used leaves no trace.
        guided = _new_study(sampler=optuna.samplers.TPESampler(seed=seed))
        guided.add_trials(trials)
        blind = _new_study(sampler=optuna.samplers.RandomSampler(seed))
        for study in itertools.chain([guided], itertools.repeat(blind, _RANDOM_DRAWS)):
            drawn = study.ask(self.distributions).params
            yield {key: each.tidy(drawn[key]) for key, each in self.space.dimensions.items()}

    def _trial(self, point: Point, state: TrialState, **results: Any) -> Any:
        return create_trial(state=state, params=point, distributions=self.distributions, **results)


def _new_study(**settings: Any) -> optuna.Study:
    """Without the line that Optuna logs for each."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        return optuna.create_study(direction="maximize", **settings)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _distribution(dimension: Choice | Interval) -> Any:
    if isinstance(dimension, Choice):
        return CategoricalDistribution(list(dimension.options))
    if dimension.step:
        return IntDistribution(
            int(dimension.low), int(dimension.high), dimension.log, dimension.step
        )
    return FloatDistribution(dimension.low, dimension.high, dimension.log)
