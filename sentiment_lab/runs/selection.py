"""The one choice of the best run."""

from pathlib import Path
from statistics import fmean
from typing import Any

from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import RECORD_FILE
from sentiment_lab.runs.run import Run, read_runs, usual_metric


def best_run(folder: Path) -> Path:
    """`folder` if it is a run, else the finished run under it with the best validation score."""
    if (folder / RECORD_FILE).is_file():
        return folder
    runs, _ = read_runs([folder])
    for chosen in [run for run in reversed(runs) if run.concludes(run)]:
        if chosen in runs:  # it stands for its recipe's runs
            runs = [run for run in runs if run is chosen or not chosen.concludes(run)]
    if not runs:
        raise UserError(f"There is no finished run under '{folder}'. Train one, or name another.")
    by_dataset: dict[tuple[Any, ...], list[Run]] = {}
    for run in runs:
        key = (run.record.dataset, run.settings.get("dataset.path"), *run.record.labels)
        by_dataset.setdefault(key, []).append(run)
    best = [_best(rivals) for rivals in by_dataset.values()]
    if len(best) > 1:
        raise UserError(
            f"The runs under '{folder}' are of different data sets. Name one; the best of each:\n"
            + "\n".join(f"  {run.folder} ({run.record.dataset})" for run in best)
        )
    return best[0].folder


def best_of(runs: list[Run]) -> Run:
    """The one to ship, of finished runs that were scored on the same rows."""
    closing = [run for run in runs if all(map(run.concludes, runs))]
    if closing:
        return closing[-1]
    return max(runs, key=lambda run: run.record.metrics["val"][usual_metric(runs)])


def _best(runs: list[Run]) -> Run:
    """Of runs that tie, that whose seeds do best on average, as the leaderboard has it."""
    metric = usual_metric(runs)

    def score(run: Run) -> float:
        return run.record.metrics["val"][metric]

    def mean_over_seeds(run: Run) -> float:
        settings = run.settings | {"seed": None}
        return fmean(score(each) for each in runs if each.settings | {"seed": None} == settings)

    best = max(map(score, runs))
    return max((run for run in reversed(runs) if score(run) == best), key=mean_over_seeds)
