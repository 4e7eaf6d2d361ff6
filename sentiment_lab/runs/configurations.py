"""Which runs are seeds and folds of one configuration."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sentiment_lab.runs.run import Run, Unranked

T = TypeVar("T")

_SAME_CONFIGURATION = {"seed", "dataset.fold"}
# These, and the keys under them, cannot change a score.
_NO_EFFECT = {
    "output_dir",
    "score_test",
    "logger",
    "budget_minutes",
    "search",
    "tags",
    "notes",
    "refit",
    "dataset.slice_columns",
}


@dataclass(frozen=True)
class Configuration:
    """The runs of one leaderboard row, which differ only in seed and fold."""

    seeds: list[list[Run]]  # for each seed its folds in order, or its one run
    newest: Run  # even if it is a repeat that was left over

    @property
    def runs(self) -> list[Run]:
        """All of them, seed by seed."""
        return [run for folds in self.seeds for run in folds]

    @property
    def first(self) -> Run:
        """The first fold of the lowest seed, for what all the runs share."""
        return self.seeds[0][0]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The resolved settings that can change its score."""
        return _defining(self.first.settings)

    @property
    def held_out(self) -> tuple[Any, ...]:
        """Equal for configurations that were scored on the same rows, with the same labels."""
        record = self.first.record
        # The fingerprints of a run that cross-validated by itself do not show its folds.
        folds = (record.folds, self.settings.get("dataset.split_seed")) if record.folds else ()
        return tuple(record.labels), self.fingerprints("val"), self.fingerprints("test"), *folds

    def scored_on(self, split: str) -> list[list[Run]]:
        """The seeds that have scores for this split in every fold."""
        return [runs for runs in self.seeds if all(split in run.record.metrics for run in runs)]

    def fingerprints(self, split: str) -> tuple[str, ...]:
        """Of this split's rows, fold by fold."""
        return tuple(run.record.fingerprints.get(split, "") for run in self.seeds[0])


def configurations(runs: Sequence[Run]) -> tuple[list[Configuration], list[Unranked]]:
    """Group runs with the same settings, code and data. Also returns the runs left over."""
    found, left_over = [], []
    for group in grouped(sorted(runs, key=lambda run: run.order), _identity):
        for version in _versions(group):
            configuration, left = _gather(version)
            found.append(configuration)
            left_over += left
    return found, left_over


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """The items with equal keys together, all in the order in which they came."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def spelled(value: Any) -> str:
    """A setting's value as one would type it."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def _identity(run: Run) -> str:
    # What a null comes to follows the training rows, so it may differ from fold to fold.
    settings = run.given if run.given.get("dataset.folds") else run.settings
    return spelled([_defining(settings), run.record.labels, run.record.code])


def _defining(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value
        for key, value in settings.items()
        if key not in _SAME_CONFIGURATION and _NO_EFFECT.isdisjoint({key, key.partition(".")[0]})
    }


def _versions(runs: list[Run]) -> list[list[Run]]:
    """Part runs whose data was edited in between, which shows as one fold with two fingerprints."""
    versions: list[tuple[dict[int, dict[str, str]], list[Run]]] = []
    for run in runs:
        fold, fingerprints = run.fold, run.record.fingerprints
        same = [version for version in versions if version[0].get(fold) == fingerprints]
        if not same and (not versions or fold in versions[-1][0]):
            versions.append(({}, []))
        folds, members = (same or versions)[-1]
        folds[fold] = fingerprints
        members.append(run)
    return [members for _, members in versions]


def _gather(runs: Sequence[Run]) -> tuple[Configuration, list[Unranked]]:
    """One run per seed and fold, for the seeds that have the most folds; and the runs left over."""
    left, kept = [], []
    for repeats in grouped(runs, lambda run: (run.seed, run.fold)):
        *older, newest = sorted(repeats, key=lambda run: "test" in run.record.metrics)
        kept.append(newest)
        left += [Unranked(run.folder, "repeated", f"the same as {newest.folder}") for run in older]
    seeds = grouped(sorted(kept, key=lambda run: (run.seed, run.fold)), lambda run: run.seed)
    wanted = [run.fold for run in max(seeds, key=len)]
    whole = [folds for folds in seeds if [run.fold for run in folds] == wanted]
    reason = "its seed lacks folds that other seeds have"
    left += [
        Unranked(run.folder, "incomplete", reason)
        for folds in seeds
        if folds not in whole
        for run in folds
    ]
    return Configuration(whole, runs[-1]), left
