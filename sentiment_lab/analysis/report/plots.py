"""The report's plots."""

import csv
import math
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.analysis.leaderboard.board import Block, Row, assignments, brief
from sentiment_lab.analysis.leaderboard.settings import typed_keys
from sentiment_lab.analysis.report.breakdown import Breakdown
from sentiment_lab.analysis.report.subjects import Study, Subject, series
from sentiment_lab.data.grouping import Grouping
from sentiment_lab.pages.plots import (
    COLOURS,
    GREY,
    PERCENT,
    Axis,
    Plot,
    Series,
    Trace,
    axis,
    band,
    number_axis,
    plot_text,
    trace,
)
from sentiment_lab.runs.configurations import grouped
from sentiment_lab.runs.history import read_history
from sentiment_lab.scoring.metrics import ERRORS

_CURVE_POINTS = 80
_MOST_CURVES = 5  # seeds or folds of one row
_MOST_CLASSES = 40
_MOST_SETTINGS = 12
_SHADE = "The shade is the 95% interval."
_LIMIT = "dataset.limit"


def choice_plots(block: Block, study: Study) -> Iterator[Plot]:
    """What the training time and each swept setting buy, on validation, where choices are made."""
    scores = _score_axis(block.metric, "validation")

    def points(places: list[tuple[Row, Any]]) -> list[Trace]:
        return [
            trace(series(study, row), [x], [row.val.mean], mode="markers", error_y=_spread(row))
            for row, x in reversed(places)  # the best are drawn last, on top
        ]

    note = "One point per row; bars show the standard deviation between seeds."
    times = [(row, row.mean(lambda record: record.seconds.get("fit"))) for row in block.rows]
    across = number_axis("seconds to train", [time for _, time in times if time is not None])
    yield Plot("Score against training time", note, across, scores, points(times))

    for key in ["model", *_swept(block)][:_MOST_SETTINGS]:
        known = [(row, {"model": row.title, **row.settings}) for row in block.rows]
        places = [(row, settings[key]) for row, settings in known if key in settings]
        values = [value for _, value in places]
        if all(type(value) in (int, float) for value in values):
            across = number_axis(key, values)
        else:
            places = [(row, plot_text(brief(value))) for row, value in places]
            order = list(dict.fromkeys(value for _, value in places))
            across = axis(key, type="category", categoryarray=order)
        if len({value for _, value in places}) > 1:
            yield Plot(f"Score against {key}", note, across, scores, points(places))


def size_curves(block: Block) -> tuple[list[Series], list[Plot]] | None:
    """Of a sweep over `dataset.limit`: a curve for each model, with the legend that names them."""

    def others(row: Row) -> str:
        return " ".join(assignments({k: v for k, v in row.variant.items() if k != _LIMIT}))

    def size(row: Row) -> int:
        return row.configuration.first.record.rows["train"]

    if not any(_LIMIT in row.variant for row in block.rows):
        return None
    groups = grouped(block.rows, lambda row: (row.title, others(row)))
    curves = [sorted(rows, key=size) for rows in groups]
    legend = [
        Series(f"{rows[0].title} {others(rows[0])}".strip(), colour)
        for rows, colour in zip(curves, cycle(COLOURS))
    ]
    plots = []
    for split, name in (("val", "validation"), ("test", "test")):
        traces = []
        for own, rows in zip(legend, curves, strict=True):
            if points := [(size(row), getattr(row, split)) for row in rows if getattr(row, split)]:
                sizes, scores = map(list, zip(*points, strict=True))
                traces.append(band(own, sizes, *zip(*(s.interval for s in scores), strict=True)))
                traces.append(trace(own, sizes, [s.mean for s in scores], mode="lines+markers"))
        if traces:
            title = f"{name.capitalize()} score against training rows"
            across = number_axis("training rows", list(map(size, block.rows)))
            up = _score_axis(block.metric, name)
            plots.append(Plot(title, _SHADE, across, up, traces))
    return legend, plots


def learning_plots(block: Block, study: Study) -> Iterator[Plot]:
    """The validation score and the losses by epoch, for models that have epochs."""
    metric = block.metric if block.metric not in ("log_loss", "roc_auc") else block.record.metric
    scores, losses = [], []
    for subject in study.subjects:
        row, best = subject.row, subject.folds[0]
        for run in row.configuration.runs[:_MOST_CURVES]:
            scores += _curve(study, row, run.folder, f"val_{metric}", run.record.training)
        losses += _curve(study, row, best.folder, "val_loss", best.record.training)
        losses += _curve(study, row, best.folder, "train_loss", {}, line={"dash": "dot"})
    epochs = axis("epoch", tickformat=",d", tick0=1)
    if scores:
        epochs["dtick"] = math.ceil(max(max(each["x"]) for each in scores) / 10)
        note = "A line per seed or fold. A star marks the epoch that was kept."
        yield Plot("Learning curves", note, epochs, _score_axis(metric, "validation"), scores)
    if losses:
        note = "Dotted on train, solid on validation. A widening gap is overfitting."
        yield Plot("Loss", note, epochs, axis("loss"), losses)


def quality_plots(study: Study) -> Iterator[Plot]:
    """ROC, precision and recall, reliability, and accuracy by the length of a text."""
    truth = study.subjects[0].answers.flags[0]
    commonest = np.argsort(-truth.sum(axis=0), kind="stable")[:_MOST_CLASSES]
    classes = [1, 0] if len(study.labels) == 2 else sorted(commonest)  # the positive one first
    names = [study.labels[label] for label in classes]
    roc, precision_recall = [], []
    for option, label in enumerate(classes):
        for subject in study.subjects:
            seen, row = subject.answers, subject.row
            hits, false_alarms = _counts_down(truth[:, label], seen.probabilities[:, label])
            if hits[-1] and false_alarms[-1]:
                recall, rate = hits / hits[-1], false_alarms / false_alarms[-1]
                precision = hits / (hits + false_alarms)
                roc.append(trace(series(study, row), np.r_[0, rate], np.r_[0, recall], meta=option))
                precision_recall.append(trace(series(study, row), recall, precision, meta=option))
    note = "One class against the rest, at every threshold."
    if len(study.labels) > _MOST_CLASSES:
        note += f" The list has the {_MOST_CLASSES} commonest of {len(study.labels):,} classes."
    rate_axis, recall_axis = axis("false positive rate", **PERCENT), axis("recall", **PERCENT)
    yield Plot("ROC", note, rate_axis, recall_axis, [_diagonal(0), *roc], names)
    yield Plot(
        "Precision and recall",
        note,
        recall_axis,
        axis("precision", **PERCENT),
        precision_recall,
        names,
    )
    reliability = [
        _accuracy_by(study, each, each.answers.confidence, 10) for each in study.subjects
    ]
    yield Plot(
        "Reliability",
        "On the diagonal, a model that says 80% is right 80% of the time.",
        axis("confidence", **PERCENT),
        axis("accuracy", **PERCENT),
        [_diagonal(min(each["x"][0] for each in reliability)), *reliability],
    )
    if study.texts is not None:
        lengths = study.lengths()
        yield Plot(
            "Accuracy by text length",
            "Each point is about a sixth of the texts.",
            axis("mean length in characters"),
            axis("accuracy", **PERCENT),
            [_accuracy_by(study, subject, lengths, 6) for subject in study.subjects],
        )


def time_plots(block: Block, study: Study, sliced: list[Breakdown]) -> Iterator[Plot]:
    """The score by day, week or month, for each slice column of dates."""
    for each in sliced:
        if each.by_subject and Grouping.parse(each.column).period:
            traces = []
            for subject, found in zip(study.subjects, each.by_subject, strict=True):
                own, dated = series(study, subject.row), [one for one in found if one.value]
                days, scores = [one.value for one in dated], [one.score for one in dated]
                lows, highs = [one.low for one in dated], [one.high for one in dated]
                traces.append(band(own, days, lows, highs))
                traces.append(trace(own, days, scores, mode="lines+markers", marker={"size": 6}))
            across, up = axis(each.column, type="date"), _score_axis(block.metric)
            yield Plot(f"Score by {each.column}", _SHADE, across, up, traces)


def _swept(block: Block) -> list[str]:
    """The settings that differ between rows, but for those that just come with the model."""
    typed = typed_keys([row.configuration for row in block.rows])
    keys = (key for row in block.rows for key in row.settings if key in typed or key in row.variant)
    return [key for key in dict.fromkeys(keys) if key != _LIMIT]  # that has `size_curves`


def _curve(
    study: Study, row: Row, run: Path, column: str, training: dict[str, Any], **style: Any
) -> list[Trace]:
    try:
        values = {int(line["epoch"]): line[column] for line in read_history(run) if column in line}
    except (OSError, ValueError, KeyError, TypeError, csv.Error):
        return []  # the rest of the page does not depend on the curves
    values = {epoch: value for epoch, value in values.items() if math.isfinite(value)}
    if not values or "best_epoch" not in row.configuration.first.record.training:
        return []
    traces = [trace(series(study, row), list(values), list(values.values()), **style)]
    if (kept := training.get("best_epoch")) in values:
        star = {"symbol": "star", "size": 12}
        traces.append(
            trace(series(study, row), [kept], [values[kept]], mode="markers", marker=star)
        )
    return traces


def _counts_down(positive: NDArray[np.bool_], scores: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """True and false positives as the threshold falls; equal scores pass it together."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.r_[np.diff(scores[order]) != 0, True])
    ends = np.unique(ends[np.linspace(0, len(ends) - 1, _CURVE_POINTS).astype(int)])
    hits = positive[order].cumsum()[ends]
    return hits, ends + 1 - hits


def _accuracy_by(study: Study, subject: Subject, values: NDArray[Any], groups: int) -> Trace:
    """Accuracy in groups of about equal size, so that no point rests on a few texts."""
    edges = np.quantile(values, np.arange(1, groups) / groups)
    group = np.unique(edges.searchsorted(values), return_inverse=True)[1]
    right = subject.answers.right
    x, y = (np.bincount(group, weights=each) / np.bincount(group) for each in (values, right))
    return trace(series(study, subject.row), x, y, mode="lines+markers", marker={"size": 6})


def _spread(row: Row) -> dict[str, Any]:
    spread = round(row.val.spread or 0, 4)
    return {"array": [spread], "visible": spread > 0, "thickness": 1, "width": 3}


def _diagonal(start: float) -> Trace:
    line = {"color": GREY, "width": 1, "dash": "dash"}
    return {"x": [start, 1], "y": [start, 1], "mode": "lines", "line": line, "hoverinfo": "skip"}


def _score_axis(metric: str, split: str = "") -> Axis:
    title = f"{split} {metric}".strip()
    return axis(f"{title} (lower is better)") if metric in ERRORS else axis(title, **PERCENT)
