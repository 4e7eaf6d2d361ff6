"""The one choice of the best run, for the leaderboard, searches, recipes and `RUN` arguments.

It reads records only, so that loading a model stays quick.
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from sentiment_lab.errors import UserError
from sentiment_lab.runs.configurations import Configuration, configurations, grouped
from sentiment_lab.runs.record import RECORD_FILE, Record
from sentiment_lab.runs.run import UNSCORED, Run, read_runs, usual_metric
from sentiment_lab.scoring.metrics import RANKING_METRICS, Metric, goodness, pooled_score
from sentiment_lab.terminal import say

Rivals = list[Configuration]  # of one block: scored on the same rows, with the same labels


def best_run(folder: Path) -> Path:
    """`folder` if it is a run. Else the best finished run under it, with a note on the choice."""
    if (folder / RECORD_FILE).is_file():
        return folder
    runs, unranked = read_runs([folder])
    # An unscored model stands until a scored one has the same classes.
    runs += [
        run
        for run in (Run(e.folder, Record.read(e.folder)) for e in unranked if e.status == UNSCORED)
        if not any(o.order > run.order and o.record.labels == run.record.labels for o in runs)
    ]
    if not runs:
        raise UserError(f"There is no finished run under '{folder}'. Train one, or name another.")
    versions, *others = data_sets = _data_sets(blocks(configurations(runs)[0]))
    if others:
        best = [choose(_newest(each)) for each in data_sets]
        raise UserError(
            f"The runs under '{folder}' are of different data sets. Name one; the best of each:\n"
            + "\n".join(f"  {run.folder} ({run.record.dataset})" for run in best)
        )
    chosen = choose(_newest(versions))
    if len(versions) > 1:
        say(
            f"These runs are of {len(versions)} versions of the data, whose rows or labels differ. "
            "Only those of the newest version count."
        )
    say(f"Using {_described(chosen)}: {chosen.folder}")
    return chosen.folder


def best_of(runs: Sequence[Run]) -> Run:
    """The one to ship, of the finished runs of a search or a recipe."""
    return choose(_newest(blocks(configurations(runs)[0])))


def blocks(found: Sequence[Configuration]) -> list[Rivals]:
    """Group the configurations whose scores can be compared."""
    return grouped(found, lambda each: each.held_out)


def block_metric(rivals: Rivals) -> Metric:
    """The metric that ranks a block, unless the user names another. All its runs have it."""
    runs = [run for each in rivals for run in each.runs]
    shared = shared_metrics(rivals)
    return usual_metric([run for run in runs if run.record.metric in shared] or runs)


def shared_metrics(rivals: Rivals) -> set[str]:
    """Those that all the runs recorded. Only some runs may have taken the classes for ratings."""
    recorded = (run.record.metrics.get("val", ()) for each in rivals for run in each.runs)
    return set(RANKING_METRICS).intersection(*recorded)


def choose(rivals: Rivals) -> Run:
    """The best seed of the top row. A recipe's closing ensemble stands in for the runs before it.

    Of a seed's folds it is the first, because the one that scores best only has the easiest rows.
    """
    metric, runs = block_metric(rivals), [run for each in rivals for run in each.runs]
    closing = [run for run in runs if run.closes_recipe]

    def row_standing(row: Configuration) -> tuple[Any, ...]:
        return standing(row.runs, metric, fmean(_val_score(seed, metric) for seed in row.seeds))

    return next(
        folds[0]
        for row in sorted(rivals, key=row_standing)
        for folds in best_seeds_first(row.seeds, metric)
        if not any(ensemble.stands_in_for(folds[0]) for ensemble in closing)
    )


def best_seeds_first(seeds: Sequence[list[Run]], metric: str) -> list[list[Run]]:
    """Sort the seeds of one configuration, each given as its folds, by validation score."""
    return sorted(seeds, key=lambda folds: standing(folds, metric, _val_score(folds, metric)))


def standing(runs: Sequence[Run], metric: str, score: float) -> tuple[Any, ...]:
    """The key that sorts rows or seeds with this validation score, the best first.

    A tie goes to what was scored on test, as a search's winner is, and then to the first folder,
    which is the earliest run or trial.
    """
    unscored = not any("test" in run.record.metrics for run in runs)
    # Rounding keeps a tie a tie, whatever the order in which the seeds were summed.
    return -round(goodness(metric, score), 12), unscored, min(run.folder.absolute() for run in runs)


def _val_score(folds: Sequence[Run], metric: str) -> float:
    if folds[0].record.unscored:
        return folds[0].started  # with nothing to go by, the newest
    return pooled_score(metric, [run.record.metrics["val"] for run in folds])


def _newest(versions: Sequence[Rivals]) -> Rivals:
    return max(versions, key=lambda rivals: max(each.newest.order for each in rivals))


def _data_sets(found: Sequence[Rivals]) -> list[list[Rivals]]:
    """Group blocks that are linked by their data's name, or by paths that overlap."""
    groups: list[list[Rivals]] = []
    for rivals in found:
        linked = [group for group in groups if any(_same_data(rivals, each) for each in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(each for group in linked for each in group), rivals])
    return groups


def _same_data(one: Rivals, other: Rivals) -> bool:
    names, other_names = ({each.first.record.dataset for each in side} for side in (one, other))
    paths, other_paths = ({p for each in side for p in each.first.paths} for side in (one, other))
    return bool(names & other_names) or any(
        a.is_relative_to(b) or b.is_relative_to(a) for a in paths for b in other_paths
    )


def _described(run: Run) -> str:
    title, settings = run.record.title, run.settings
    if run.record.unscored:
        return "the newest run, which is unscored"
    if run.closes_recipe:
        return f"the ensemble that experiment={settings['experiment']} chose"
    if folds := settings.get("dataset.folds"):
        fold = f"{title}, dataset.fold={run.fold} of {folds} folds"
        return f"a fold's model ({fold}), of the configuration with the best validation score"
    return f"the best run by validation score ({title})"
