"""The report's plots, as data for plotly.js. What they all share is set in templates/report.js."""

import csv
import html
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.analysis.leaderboard.board import Block, Row, brief
from sentiment_lab.analysis.report.examples import ErrorAnalysis, Subject
from sentiment_lab.runs.configurations import grouped
from sentiment_lab.runs.history import read_history
from sentiment_lab.terminal import plain

# fmt: off
COLOURS = ("#2a6fdb", "#e8710a", "#129c6b", "#c2317b", "#7d55c7",
           "#0f9bb8", "#a68a00", "#d43d3d", "#7a5240", "#3d4a5c")
# fmt: on
_GREY = "#a6aebb"
_CURVE_POINTS = 80
_MOST_CURVES = 5  # seeds or folds of one row
_MOST_CLASSES = 10
_MOST_SETTINGS = 12
_SHARE = {"tickformat": ".1~%", "hoverformat": ".1%"}

Trace = dict[str, Any]


@dataclass(frozen=True)
class Plot:
    """One figure of the page."""

    title: str
    note: str
    x: dict[str, Any]  # plotly's attributes of an axis
    y: dict[str, Any]
    traces: list[Trace]
    options: list[str] = field(default_factory=list)  # a trace's `meta` says which one shows it


def colour(subjects: list[Subject], row: Row) -> str:
    """A row's colour throughout the page; grey if it is not shown in detail."""
    colours = zip(subjects, COLOURS, strict=False)
    return next((own for subject, own in colours if subject.row is row), _GREY)


def short_name(row: Row) -> str:
    """Its rank and its model, as legends name it."""
    return f"#{row.rank} {row.title}"


def choice_plots(block: Block, errors: ErrorAnalysis) -> Iterator[Plot]:
    """What the training time and each swept setting buy, on validation, where choices are made."""
    scores = _axis(f"validation {block.metric}", **_score_format(block.metric))

    def points(places: list[tuple[Row, Any]]) -> list[Trace]:
        return [
            _trace(errors, row, [x], [row.val.mean], mode="markers", error_y=_spread(row))
            for row, x in reversed(places)  # the best are drawn last, on top
        ]

    note = "One point per row; bars show the standard deviation between seeds."
    times = [(row, row.mean(lambda record: record.seconds.get("fit"))) for row in block.rows]
    axis = _number_axis("seconds to train", [time for _, time in times if time is not None])
    yield Plot("Score against training time", note, axis, scores, points(times))

    for key in ["model", *_swept(block)][:_MOST_SETTINGS]:
        known = [(row, {"model": row.title, **row.settings}) for row in block.rows]
        places = [(row, settings[key]) for row, settings in known if key in settings]
        values = [value for _, value in places]
        if all(type(value) in (int, float) for value in values):
            axis = _number_axis(key, values)
        else:
            places = [(row, _text(brief(value))) for row, value in places]
            order = list(dict.fromkeys(value for _, value in places))
            axis = _axis(key, type="category", categoryarray=order)
        if len({value for _, value in places}) > 1:
            yield Plot(f"Score against {key}", note, axis, scores, points(places))


def learning_plots(block: Block, errors: ErrorAnalysis) -> Iterator[Plot]:
    """The validation score and the losses by epoch, for models that have epochs."""
    metric = block.metric if block.metric not in ("log_loss", "roc_auc") else block.record.metric
    scores, losses = [], []
    for subject in errors.subjects:
        row, best = subject.row, subject.folds[0]
        for run in row.configuration.runs[:_MOST_CURVES]:
            scores += _curve(errors, row, run.folder, f"val_{metric}", run.record.training)
        losses += _curve(errors, row, best.folder, "val_loss", best.record.training)
        losses += _curve(errors, row, best.folder, "train_loss", {}, line={"dash": "dot"})
    epochs = _axis("epoch", tickformat=",d", tick0=1)
    if scores:
        epochs["dtick"] = math.ceil(max(max(trace["x"]) for trace in scores) / 10)
        note = "A line per seed or fold. A star marks the epoch that was kept."
        yield Plot("Learning curves", note, epochs, _axis(f"validation {metric}", **_SHARE), scores)
    if losses:
        note = "Dotted on train, solid on validation. A widening gap is overfitting."
        yield Plot("Loss", note, epochs, _axis("loss"), losses)


def quality_plots(errors: ErrorAnalysis) -> Iterator[Plot]:
    """ROC, precision and recall, reliability, and accuracy by the length of a text."""
    classes = [1] if len(errors.labels) == 2 else range(min(len(errors.labels), _MOST_CLASSES))
    names = [errors.labels[label] for label in classes]
    roc, precision_recall = [], []
    for option, label in enumerate(classes):
        for subject in errors.subjects:
            seen, row = subject.answers, subject.row
            hits, false_alarms = _counts_down(seen.truth == label, seen.probabilities[:, label])
            if hits[-1] and false_alarms[-1]:
                recall, rate = hits / hits[-1], false_alarms / false_alarms[-1]
                precision = hits / (hits + false_alarms)
                roc.append(_trace(errors, row, np.r_[0, rate], np.r_[0, recall], meta=option))
                precision_recall.append(_trace(errors, row, recall, precision, meta=option))
    note = "One class against the rest, at every threshold."
    rate_axis, recall_axis = _axis("false positive rate", **_SHARE), _axis("recall", **_SHARE)
    yield Plot("ROC", note, rate_axis, recall_axis, [_diagonal(0), *roc], names)
    yield Plot(
        "Precision and recall",
        note,
        recall_axis,
        _axis("precision", **_SHARE),
        precision_recall,
        names,
    )
    yield Plot(
        "Reliability",
        "On the diagonal, a model that says 80% is right 80% of the time.",
        _axis("confidence", **_SHARE),
        _axis("accuracy", **_SHARE),
        [
            _diagonal(1 / len(errors.labels)),
            *(
                _accuracy_by(errors, subject, subject.answers.probabilities.max(axis=1), 10)
                for subject in errors.subjects
            ),
        ],
    )
    if errors.has_texts:
        lengths = errors.lengths()
        yield Plot(
            "Accuracy by text length",
            "Each point is about a sixth of the texts.",
            _axis("mean length in characters"),
            _axis("accuracy", **_SHARE),
            [_accuracy_by(errors, subject, lengths, 6) for subject in errors.subjects],
        )


def _swept(block: Block) -> list[str]:
    """The settings that differ between rows, but for those that just come with the model."""
    records = [row.configuration.first.record for row in block.rows]
    typed = {word.partition("=")[0].lstrip("+~") for each in records for word in each.overrides}
    by_model = grouped(block.rows, lambda row: row.model)
    return [
        key
        for key in dict.fromkeys(key for row in block.rows for key in row.settings)
        if key in typed
        or any(len({brief(row.settings.get(key)) for row in rows}) > 1 for rows in by_model)
    ]


def _trace(errors: ErrorAnalysis, row: Row, x: Any, y: Any, **style: Any) -> Trace:
    own = colour(errors.subjects, row)
    return {
        "name": _text(short_name(row)),
        "hovertext": "<br>".join(map(_text, [short_name(row), *row.details.split()])),
        "x": x.round(4).tolist() if isinstance(x, np.ndarray) else x,
        "y": np.round(y, 4).tolist(),
        "mode": "lines",
        **style,
        "line": {"color": own, "width": 1.8, **style.get("line", {})},
        "marker": {"color": own, "size": 9, **style.get("marker", {})},
    }


def _curve(
    errors: ErrorAnalysis, row: Row, run: Path, column: str, training: dict[str, Any], **style: Any
) -> list[Trace]:
    try:
        values = {int(line["epoch"]): line[column] for line in read_history(run) if column in line}
    except (OSError, ValueError, KeyError, TypeError, csv.Error):
        return []  # the rest of the page does not depend on the curves
    values = {epoch: value for epoch, value in values.items() if math.isfinite(value)}
    if not values or "best_epoch" not in row.configuration.first.record.training:
        return []
    traces = [_trace(errors, row, list(values), list(values.values()), **style)]
    if (kept := training.get("best_epoch")) in values:
        star = {"symbol": "star", "size": 12}
        traces.append(_trace(errors, row, [kept], [values[kept]], mode="markers", marker=star))
    return traces


def _counts_down(positive: NDArray[np.bool_], scores: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """True and false positives as the threshold falls; equal scores pass it together."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.r_[np.diff(scores[order]) != 0, True])
    ends = np.unique(ends[np.linspace(0, len(ends) - 1, _CURVE_POINTS).astype(int)])
    hits = positive[order].cumsum()[ends]
    return hits, ends + 1 - hits


def _accuracy_by(
    errors: ErrorAnalysis, subject: Subject, values: NDArray[Any], groups: int
) -> Trace:
    """Accuracy in groups of about equal size, so that no point rests on a few texts."""
    edges = np.quantile(values, np.arange(1, groups) / groups)
    group = np.unique(edges.searchsorted(values), return_inverse=True)[1]
    right = subject.answers.predicted == subject.answers.truth
    x, y = (np.bincount(group, weights=each) / np.bincount(group) for each in (values, right))
    return _trace(errors, subject.row, x, y, mode="lines+markers", marker={"size": 6})


def _spread(row: Row) -> dict[str, Any]:
    spread = round(row.val.spread or 0, 4)
    return {"array": [spread], "visible": spread > 0, "thickness": 1, "width": 3}


def _diagonal(start: float) -> Trace:
    line = {"color": _GREY, "width": 1, "dash": "dash"}
    return {"x": [start, 1], "y": [start, 1], "mode": "lines", "line": line, "hoverinfo": "skip"}


def _axis(title: str, **attributes: Any) -> dict[str, Any]:
    return {"title": {"text": _text(title), "standoff": 10}, **attributes}


def _number_axis(title: str, values: list[float]) -> dict[str, Any]:
    if values and 0 < 20 * min(values) < max(values):
        return _axis(title, type="log", dtick="D2", minorloglabels="complete", tickformat="~g")
    return _axis(title, type="linear")


def _score_format(metric: str) -> dict[str, str]:
    return {} if metric == "log_loss" else _SHARE


def _text(text: str) -> str:
    """plotly.js draws some HTML tags, links among them, unless they are escaped."""
    return html.escape(plain(text), quote=False)
