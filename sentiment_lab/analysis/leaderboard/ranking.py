"""Ranking configurations on validation, in one block per set of validation and test rows."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from sentiment_lab.analysis.leaderboard.answers import predictions_of
from sentiment_lab.analysis.leaderboard.board import Block, Comparison, Leaderboard, Row
from sentiment_lab.analysis.leaderboard.conditions import is_condition, matching, require_setting
from sentiment_lab.analysis.leaderboard.pools import pools, splits_of
from sentiment_lab.analysis.leaderboard.settings import differences, variants
from sentiment_lab.cache import digest
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.runs import selection
from sentiment_lab.runs.configurations import Configuration, configurations, grouped, spelled
from sentiment_lab.runs.run import Run, Unranked, read_runs
from sentiment_lab.scoring import statistics
from sentiment_lab.scoring.metrics import RANKING_METRICS, goodness
from sentiment_lab.scoring.pooling import pooled_estimate
from sentiment_lab.scoring.predictions import Predictions, pooled

Answers = dict[Path, dict[str, Predictions]]  # by run, then by split


def leaderboard(
    folders: Sequence[Path],
    metric: str | None = None,
    where: Sequence[str] = (),
    top: int | None = None,
    group_by: str | None = None,
    baseline: str | None = None,
    over: str | None = None,
) -> Leaderboard:
    """Compare all the runs under `folders`.

    `where` holds conditions such as "model=cnn,gru". `group_by` keeps the best row for each value
    of one setting. It and `top` only hide rows: the tests are corrected for all of them.
    `baseline` is a model's name, or a condition, for the row that the others are tested against.
    `over` pools the runs that differ only in that setting.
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
    if over and found:
        found = pools(found, over)
    baselines = set()
    if baseline:
        condition = baseline if is_condition(baseline) else f"model={baseline}"
        baselines = {run.folder for run in matching(runs, condition)}

    blocks = []
    contests = selection.blocks(found)
    for rivals in contests:
        used = metric or selection.block_metric(rivals)
        ranked = _rank(rivals, used, answers)
        shown = _best_of_each(ranked, group_by) if group_by else ranked
        title, chosen = _title(rivals, contests), selection.choose(rivals)
        if top:  # a recipe's result is shown wherever it ranks
            below = shown[top:] if chosen.closes_recipe else []
            shown = shown[:top] + [row for row in below if chosen in row.configuration.runs]
        block = Block(title, used, ranked, shown, chosen)
        fitting = [row for row in ranked if row.configuration.first.folder in baselines]
        if fitting:
            _set_baseline(block, fitting[0])
        elif baseline:
            block.notes.append(f"{title} has no {baseline}, so its best row is the baseline.")
        _test(block, chosen=len(fitting) != 1)
        if over:
            block.notes.append(
                f"Pooled over {over}; an example that several runs score counts once."
            )
        blocks.append(block)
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
    if metric not in (shared := selection.shared_metrics(rivals)):
        raise UserError(
            f"Some runs on {rivals[0].first.record.dataset} have no {metric}: roc_auc needs two "
            "classes, mae, kappa and within_one need ratings, and the micro scores need "
            f"multi-label data. Leave those runs out, or choose from: {', '.join(sorted(shared))}."
        )

    def estimate(splits: list[Configuration], split: str) -> statistics.Estimate:
        seeds = [
            [
                pooled([answers[run.folder][split] for run in folds])
                for folds in one.scored_on(split)
            ]
            for one in splits
        ]
        return pooled_estimate(metric, seeds)

    rows, shown = [], differences(rivals)
    for each, settings, variant in zip(rivals, shown, variants(rivals, shown), strict=True):
        splits = splits_of(each)
        test = estimate(splits, "test") if all(one.scored_on("test") for one in splits) else None
        rows.append(Row(each, estimate(splits, "val"), test, settings, variant))
    rows.sort(key=lambda row: selection.standing(row.configuration.runs, metric, row.val.mean))
    for rank, row in enumerate(rows, 1):
        row.rank = rank
    return rows


def _set_baseline(block: Block, baseline: Row) -> None:
    """It is shown even where `top` or `group_by` would hide it."""
    ranks = {row.rank for row in [*block.rows, baseline]}
    block.baseline, block.rows = baseline, [row for row in block.ranked if row.rank in ranks]


def _test(block: Block, chosen: bool) -> None:
    """Compare each row with the reference, which either the data has `chosen` or the user."""
    reference, metric = block.reference, block.metric
    others = [row for row in block.ranked if row is not reference]
    pairs = [
        (reference.test, row.test) if reference.test and row.test else (reference.val, row.val)
        for row in others
    ]
    p_values = statistics.corrected([statistics.p_value(*pair) for pair in pairs], chosen)
    for row, (theirs, own), p in zip(others, pairs, p_values, strict=True):
        least_lead = min(goodness(metric, theirs.mean - score) for score in own.scores)
        low, high = theirs.interval
        row.comparison = Comparison(
            split="test" if own is row.test else "val",
            lead=goodness(metric, theirs.mean - own.mean),
            p_value=p,
            covers_seeds=reference.covers_seeds(theirs) and row.covers_seeds(own),
            lopsided=len(own.scores) > 1 and least_lead > high - low,
        )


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
    if (splits := len(splits_of(own))) > 1:
        notes.append(f"{splits} splits")
    return f"{name} ({', '.join(notes)})" if notes else name
