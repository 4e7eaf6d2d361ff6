"""Ranking configurations on validation, in one block per set of validation and test rows."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from sentiment_lab.analysis.leaderboard.answers import predictions_of
from sentiment_lab.analysis.leaderboard.board import Block, Comparison, Leaderboard, Row
from sentiment_lab.analysis.leaderboard.conditions import matching, require_setting
from sentiment_lab.analysis.leaderboard.settings import differences
from sentiment_lab.cache import digest
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.runs import selection
from sentiment_lab.runs.configurations import Configuration, configurations, grouped, spelled
from sentiment_lab.runs.run import Run, Unranked, read_runs
from sentiment_lab.runs.selection import goodness
from sentiment_lab.scoring import statistics
from sentiment_lab.scoring.metrics import RANKING_METRICS
from sentiment_lab.scoring.predictions import Predictions, pooled

Answers = dict[Path, dict[str, Predictions]]  # by run, then by split


def leaderboard(
    folders: Sequence[Path],
    metric: str | None = None,
    where: Sequence[str] = (),
    top: int | None = None,
    group_by: str | None = None,
) -> Leaderboard:
    """Compare all the runs under `folders`.

    `where` holds conditions such as "model=cnn,gru". `group_by` keeps the best row for each value
    of one setting. It and `top` only hide rows: the tests are corrected for all of them.
    """
    if metric is not None and metric not in RANKING_METRICS:
        raise UserError(f"Cannot rank by '{metric}'. {suggest(metric, RANKING_METRICS)}")
    if top is not None and top < 1:
        raise UserError(f"Cannot keep the top {top} rows. Ask for 1 or more.")
    runs, unranked = read_runs(folders)
    if not runs and not unranked:
        named = ", ".join(f"'{folder}'" for folder in folders)
        raise UserError(f"There are no runs under {named}. Train one, or name another folder.")
    for condition in where:
        runs = matching(runs, condition)

    answers: Answers = {}
    found, left_over = configurations([run for run in runs if _load(run, answers, unranked)])
    unranked += left_over
    if group_by and found:
        require_setting(group_by, {key for each in found for key in each.settings})

    blocks = []
    contests = selection.blocks(found)
    for rivals in contests:
        used = metric or selection.block_metric(rivals)
        ranked = _rank(rivals, used, answers)
        shown = _best_of_each(ranked, group_by) if group_by else ranked
        title = _title(rivals, contests)
        blocks.append(Block(title, used, ranked, shown[:top], selection.choose(rivals)))
    for twins in grouped(blocks, lambda block: block.title):
        for block in twins if len(twins) > 1 else ():  # such as a file before and after an edit
            block.title += f" [rows {digest(block.ranked[0].configuration.held_out)[:6]}]"
    blocks.sort(key=lambda block: block.title)
    return Leaderboard(blocks, sorted(unranked, key=lambda run: run.folder), group_by)


def _load(run: Run, answers: Answers, unranked: list[Unranked]) -> bool:
    try:
        answers[run.folder] = predictions_of(run)
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
        unranked.append(Unranked(run.folder, "unreadable", f"Cannot read predictions: {error}"))
    return run.folder in answers


def _rank(rivals: list[Configuration], metric: str, answers: Answers) -> list[Row]:
    record = rivals[0].first.record
    if metric == "roc_auc" and len(record.labels) > 2:
        raise UserError(
            f"roc_auc needs two classes, and {record.dataset} has {len(record.labels)}. "
            "Choose another metric, or leave those runs out."
        )

    def estimate(each: Configuration, split: str) -> statistics.Estimate:
        scored = each.scored_on(split)
        seeds = [pooled([answers[run.folder][split] for run in folds]) for folds in scored]
        return statistics.estimate(metric, seeds)

    rows = [
        Row(
            each,
            estimate(each, "val"),
            estimate(each, "test") if each.scored_on("test") else None,
            settings,
        )
        for each, settings in zip(rivals, differences(rivals), strict=True)
    ]
    rows.sort(key=lambda row: selection.standing(row.configuration.runs, metric, row.val.mean))
    top, *others = rows
    pairs = [
        (top.test, row.test) if top.test and row.test else (top.val, row.val) for row in others
    ]
    p_values = statistics.corrected([statistics.p_value(*pair) for pair in pairs])
    for rank, (row, (best, own), p) in enumerate(zip(others, pairs, p_values, strict=True), 2):
        least_lead = min(goodness(metric, best.mean - score) for score in own.scores)
        low, high = best.interval
        row.rank = rank
        row.comparison = Comparison(
            split="test" if own is row.test else "val",
            lead=goodness(metric, best.mean - own.mean),
            p_value=p,
            covers_seeds=top.covers_seeds(best) and row.covers_seeds(own),
            lopsided=len(own.scores) > 1 and least_lead > high - low,
        )
    return rows


def _best_of_each(ranked: list[Row], key: str) -> list[Row]:
    groups = grouped(ranked, lambda row: spelled(row.configuration.settings.get(key)))
    for group in groups:
        group[0].stands_for = [row.val.mean for row in group]
    return [group[0] for group in groups]


def _title(rivals: list[Configuration], contests: list[list[Configuration]]) -> str:
    """The data set's name, and what tells this block from others of that name."""
    own = rivals[0]
    name, folds = own.first.record.dataset, own.settings.get("dataset.folds")
    namesakes = [other[0] for other in contests if other[0].first.record.dataset == name]
    notes = [
        f"{key}={spelled(value)}"
        for key, value in own.settings.items()
        if key.startswith("dataset.")
        and key != "dataset.folds"
        and value is not None
        and all(each.settings.get(key) == value for each in rivals)
        and any(each.settings.get(key) != value for each in namesakes)
    ]
    if own.first.record.format < max(each.first.record.format for each in namesakes):
        usual = ("dataset.val_share=0.1", "dataset.test_share=0.1")  # now the meaning of null
        notes = [*(note for note in notes if note not in usual), "split by an earlier version"]
    if folds:
        done = len(own.seeds[0])
        notes.append(f"{folds} folds" if done == folds else f"{done} of {folds} folds")
    return f"{name} ({', '.join(notes)})" if notes else name
