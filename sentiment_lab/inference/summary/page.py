"""A summary as one page that needs no network."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from sentiment_lab.data.grouping import Grouping, shown
from sentiment_lab.files import write_text
from sentiment_lab.inference.summary.groups import Group, Summary, Values
from sentiment_lab.pages.plots import (
    COLOURS,
    PERCENT,
    Plot,
    Series,
    Trace,
    axis,
    band,
    plot_text,
    trace,
)
from sentiment_lab.pages.rendering import render

_MOST_PLOTTED = 20  # groups side by side: the largest


def write_summary(summary: Summary, title: str, output: Path) -> None:
    """The shares of all texts, their plots over time and by group, and each group's phrases."""
    legend = list(map(Series, summary.labels, cycle(COLOURS)))
    time = next((grouping for grouping in summary.by if grouping.period), None)
    others = [grouping for grouping in summary.by if grouping is not time]
    figures = [_over_time(summary, legend, time, others)] if time else []
    figures += [_side_by_side(summary, legend, grouping) for grouping in others]
    page = render(
        __package__,
        "summary.html",
        title=title,
        summary=summary,
        legend=legend,
        figures=figures,
        whole=summary.groups([])[0],
        groups=summary.groups(summary.by),
        shown=shown,
    )
    write_text(output, page)


def _over_time(
    summary: Summary, legend: list[Series], time: Grouping, others: list[Grouping]
) -> Plot:
    lines: dict[Values, list[Group]] = {(): summary.groups([time])} if others else {}
    for group in summary.groups([*others, time]):
        lines.setdefault(group.values[:-1], []).append(group)
    traces: list[Trace] = []
    for option, groups in enumerate(lines.values()):
        if not (dated := [group for group in groups if group.values[-1]]):
            continue
        x = [group.values[-1] for group in dated]
        chosen: dict[str, Any] = {"meta": option} if others else {}
        for series, (share, *ends) in zip(legend, _shares(dated), strict=True):
            traces += [band(series, x, ends[0], ends[1], **chosen)] if ends else []
            size = {"size": 6 if len(x) < 40 else 3}
            traces.append(trace(series, x, share, mode="lines+markers", marker=size, **chosen))
    return Plot(
        f"Shares by {time.period}",
        _note(summary, "The bands"),
        axis(time.column, type="date"),
        _share_axis(),
        traces,
        [shown(values) if values else "All texts" for values in lines] if others else [],
    )


def _side_by_side(summary: Summary, legend: list[Series], grouping: Grouping) -> Plot:
    groups, note = summary.groups([grouping]), _note(summary, "The bars")
    if len(groups) > _MOST_PLOTTED:
        note += f" These are the {_MOST_PLOTTED} largest of {len(groups):,} groups."
        groups = sorted(groups, key=lambda group: -group.rows)[:_MOST_PLOTTED]
    names, places = [plot_text(shown(group.values)) for group in groups], np.arange(len(groups))
    # Each label stands a little aside, so that its bars do not hide the others'.
    asides = np.linspace(-0.3, 0.3, len(legend) + 2)[1:-1]
    traces = []
    for series, aside, (share, *ends) in zip(legend, asides, _shares(groups), strict=True):
        style: dict[str, Any] = {"mode": "markers", "hoverinfo": "y+text"}
        if ends:
            below, above = np.abs(np.subtract(ends, share)).round(4).tolist()
            style["error_y"] = {"array": above, "arrayminus": below, "width": 0}
            style["error_y"]["color"] = series.colour
        traces.append(trace(series, places + aside, share, **style))
    ticks = [name if len(name) <= 20 else name[:19] + "…" for name in names]
    x = axis(grouping.column, tickvals=places.tolist(), ticktext=ticks, showgrid=False)
    x["ticklabeloverflow"] = "allow"  # else a phone drops the last name
    return Plot(f"Shares by {grouping.column}", note, x, _share_axis(), traces)


def _shares(groups: Sequence[Group]) -> list[list[list[float]]]:
    """For each label, the groups' shares and, if they are corrected, their low and high ends."""
    found = [[each.counted] if each.corrected is None else each.corrected for each in groups]
    return np.array(found).T.tolist()


def _share_axis() -> dict[str, Any]:
    return axis("share of texts", rangemode="tozero", **PERCENT)


def _note(summary: Summary, marks: str) -> str:
    return f"{marks} are 95% intervals." if summary.mistakes else "Counted, and not corrected."
