"""Plots as data for plotly.js. How they all look and behave is set in templates/plots.js."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sentiment_lab.terminal import plain

# Each of them stands out from a light page and from a dark one.
# fmt: off
COLOURS = ("#3b7de9", "#e8710a", "#129c6b", "#d6458f", "#9068db",
           "#0f9bb8", "#a68a00", "#e04848", "#a5735a", "#6aa121")
# fmt: on
GREY = "#8d97a6"
PERCENT = {"tickformat": ".1~%", "hoverformat": ".1%"}  # for an axis of shares
_MOST_TICKS = 5  # so many labels fit side by side on a phone

Trace = dict[str, Any]  # plotly's attributes of a line or of some points
Axis = dict[str, Any]  # and those of an axis


@dataclass(frozen=True)
class Series:
    """One entry of a legend. A click on it hides its traces in every plot of the section."""

    name: str
    colour: str
    details: str = ""


@dataclass(frozen=True)
class Plot:
    """One figure of a page."""

    title: str
    note: str
    x: Axis
    y: Axis
    traces: list[Trace]
    options: list[str] = field(default_factory=list)  # a trace's `meta` says which one shows it


def trace(series: Series, x: Any, y: Any, **style: Any) -> Trace:
    """A line, unless `style` has another `mode`. Pass texts in `x` through `plot_text`."""
    return {
        "name": plot_text(f"{series.name} {series.details}".strip()),
        "legendgroup": series.name,
        "hovertext": "<br>".join(map(plot_text, [series.name, *series.details.split()])),
        "x": x.round(4).tolist() if isinstance(x, np.ndarray) else x,
        "y": np.round(y, 4).tolist(),
        "mode": "lines",
        **style,
        "line": {"color": series.colour, "width": 1.8, **style.get("line", {})},
        "marker": {"color": series.colour, "size": 9, **style.get("marker", {})},
    }


def band(
    series: Series, x: Sequence[Any], low: Sequence[float], high: Sequence[float], **style: Any
) -> Trace:
    """The shaded interval around a line."""
    style |= {"fill": "toself", "fillcolor": series.colour, "opacity": 0.15, "hoverinfo": "skip"}
    return trace(series, [*x, *x[::-1]], [*high, *low[::-1]], line={"width": 0}, **style)


def axis(title: str, **attributes: Any) -> Axis:
    """An axis with that title, and any of plotly's other attributes."""
    return {"title": {"text": plot_text(title), "standoff": 10}, **attributes}


def number_axis(title: str, values: Sequence[float]) -> Axis:
    """An axis for these values: logarithmic if they span more than a factor of twenty."""
    if not values or not 0 < 20 * min(values) < max(values):
        return axis(title, type="linear")
    low, high = min(values), max(values)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1, 2, 5), (1, 3), (1,)):
        ticks = [float(f"{step}e{power}") for power in powers for step in steps]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) <= _MOST_TICKS:
            break
    ticks = ticks[:: math.ceil(len(ticks) / _MOST_TICKS)]
    return axis(title, type="log", tickvals=ticks, tickformat=",~g")


def plot_text(text: str) -> str:
    """A user's text for a plot. plotly.js draws some HTML tags, links among them, if let."""
    return html.escape(plain(text), quote=False)
