"""Which runs are seeds and folds of one configuration."""

import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from sentiment_lab.runs.predictions import read_predictions
from sentiment_lab.runs.run import Run, Unranked
from sentiment_lab.scoring.predictions import Predictions

T = TypeVar("T")

_SAME_CONFIGURATION = {"seed", "dataset.fold"}
_NO_EFFECT = {"output_dir", "score_test", "logger", "budget_minutes", "search"}  # and their subkeys


@dataclass(frozen=True)
class Configuration:
    seeds: list[list[Run]]  # for each seed its folds in order, or its one run

    @property
    def runs(self) -> list[Run]:
        return [run for folds in self.seeds for run in folds]

    @property
    def first(self) -> Run:
        return self.seeds[0][0]

    @cached_property
    def settings(self) -> dict[str, Any]:
        return _defining(self.first)

    def scored_on(self, split: str) -> list[list[Run]]:
        return [runs for runs in self.seeds if all(split in run.record.metrics for run in runs)]

    def fingerprints(self, split: str) -> tuple[str, ...]:
        return tuple(run.record.fingerprints.get(split, "") for run in self.seeds[0])


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def spelled(value: Any) -> str:
    """A setting's value as one would type it."""
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def alike(runs: Sequence[Run]) -> list[list[Run]]:
    """Group runs, given oldest first, that have the same settings and the same data."""
    groups = grouped(runs, lambda run: spelled([_defining(run), run.record.labels]))
    return [version for group in groups for version in _versions(group)]


def gather(runs: Sequence[Run]) -> tuple[Configuration, list[Unranked]]:
    """One run per seed and fold, for the seeds that have the most folds; and the runs left over."""
    left, kept = [], []
    for repeats in grouped(runs, lambda run: (_seed(run), _fold(run))):
        *older, newest = sorted(repeats, key=lambda run: "test" in run.record.metrics)
        kept.append(newest)
        left += [Unranked(run.folder, "repeated", f"the same as {newest.folder}") for run in older]
    seeds = grouped(sorted(kept, key=lambda run: (_seed(run), _fold(run))), _seed)
    wanted = [_fold(run) for run in max(seeds, key=len)]
    whole = [folds for folds in seeds if [_fold(run) for run in folds] == wanted]
    reason = "its seed lacks folds that other seeds have"
    left += [
        Unranked(run.folder, "incomplete", reason)
        for folds in seeds
        if folds not in whole
        for run in folds
    ]
    return Configuration(whole), left


def predictions_of(run: Run) -> dict[str, Predictions]:
    """By split; an error unless they are the ones that the record describes."""
    splits = read_predictions(run.folder, tuple(run.record.labels))
    scored = {split: run.record.rows[split] for split in {"val", "test"} & set(run.record.metrics)}
    if {split: len(part.ids) for split, part in splits.items()} != scored:
        raise ValueError("their rows are not those of the record")
    return splits


def _defining(run: Run) -> dict[str, Any]:
    return {
        key: value
        for key, value in run.settings.items()
        if key not in _SAME_CONFIGURATION and key.partition(".")[0] not in _NO_EFFECT
    }


def _seed(run: Run) -> int:
    return run.record.settings.get("seed") or 0


def _fold(run: Run) -> int:
    return run.record.settings.get("dataset.fold") or 0


def _versions(runs: list[Run]) -> list[list[Run]]:
    """Part runs whose data was edited in between, which shows as one fold with two fingerprints."""
    versions: list[tuple[dict[int, dict[str, str]], list[Run]]] = []
    for run in runs:
        fold, fingerprints = _fold(run), run.record.fingerprints
        same = [version for version in versions if version[0].get(fold) == fingerprints]
        if not same and (not versions or fold in versions[-1][0]):
            versions.append(({}, []))
        folds, members = (same or versions)[-1]
        folds[fold] = fingerprints
        members.append(run)
    return [members for _, members in versions]
