"""Draw the figures of `benchmarks.overview`, as an SVG beside their table.

.venv-peers/bin/python -m benchmarks.plot docs/images/overview.csv
"""

import csv
import sys
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.text import Annotation
from matplotlib.ticker import NullFormatter
from matplotlib.transforms import Bbox

SIDES = {  # the two differ in shape too, for readers who cannot tell the colours apart
    "ours": {"label": "sentiment_lab", "color": "#0b62c4", "marker": "o"},
    "peer": {"label": "Peers", "color": "#b84f00", "marker": "s"},
}
PANELS = {
    "training_seconds": "Seconds to train, as a whole process (left is faster)",
    "texts_per_second": "Texts labelled a second (right is faster)",
}
# Where a name may stand, best first: so many points to the right of its mark, and above it.
PLACES = [(x, y) for y in (0, 11, -11, 22, -22) for x in (8, -8, 22, -22)]
Row = dict[str, str]


def draw(rows: list[Row], path: Path) -> None:
    # A fixed salt and no date, so that the same figures give the same file.
    plt.rcParams |= {"font.size": 10.5, "svg.hashsalt": "overview"}
    figure, panels = plt.subplots(1, 2, figsize=(10, 5.2), sharey=True, layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    corpus, cores = rows[0]["corpus"], rows[0]["cores"]
    train, test = (int(rows[0][f"{split}_rows"]) for split in ("train", "test"))
    title = f"{corpus}: {train:,} training texts, {test:,} test texts, {cores} CPU cores"
    figure.suptitle(title, fontsize="medium")
    panels[0].set_ylabel("Test accuracy, %")
    shown = {column: [row for row in rows if row[column]] for column in PANELS}
    for panel, column in zip(panels, PANELS, strict=True):
        _mark(panel, shown[column], column)
    keys = [plt.Line2D([], [], linestyle="", **style) for style in SIDES.values()]
    panels[0].legend(handles=keys, loc="upper left")
    _show_interval(panels[1], rows)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # names are placed by where things now are
    for panel, column in zip(panels, PANELS, strict=True):
        _name(panel, shown[column], column)
    figure.savefig(path, facecolor="white", metadata={"Date": None})


def _mark(panel: Axes, rows: list[Row], column: str) -> None:
    for row in rows:
        panel.plot(float(row[column]), float(row["accuracy"]), **SIDES[row["side"]])
    panel.set(xscale="log", xlabel=PANELS[column], xmargin=0.2, ymargin=0.12)
    panel.xaxis.set_major_formatter("{x:,.9g}")
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.grid(color="#ececec")
    panel.spines[["top", "right"]].set_visible(False)


def _show_interval(panel: Axes, rows: list[Row]) -> None:
    """One bar of the usual length, in the corner for slow and wrong. Each point's would clutter."""
    half = median(float(row["high"]) - float(row["low"]) for row in rows) / 2
    middle = min(float(row["accuracy"]) for row in rows) + half
    style = {"color": "#555555", "transform": panel.get_yaxis_transform()}
    panel.plot([0.05, 0.05], [middle - half, middle + half], marker="_", **style)
    panel.text(0.07, middle, f"95% interval\nof a score: ±{half:.1f}", va="center", **style)


def _name(panel: Axes, rows: list[Row], column: str) -> None:
    """Each name takes the first place within the panel that covers no mark and no other name."""
    drawn = filter(None, (*panel.lines, *panel.texts, panel.get_legend()))
    taken = [each.get_window_extent().padded(3) for each in drawn]
    frame = panel.get_window_extent()
    for row in rows:
        point, color = (float(row[column]), float(row["accuracy"])), SIDES[row["side"]]["color"]
        name = panel.annotate(
            row["method"], point, (0, 0), textcoords="offset points", color=color, va="center"
        )
        faults = {}
        for place in PLACES:
            box = _moved(name, place)
            outside = not all(frame.contains(*corner) for corner in box.corners())
            faults[place] = box.count_overlaps(taken) + outside
        place = min(PLACES, key=faults.__getitem__)
        taken.append(_moved(name, place).padded(1))
        if place not in PLACES[:2]:  # it is not right beside its mark
            leader = {"arrowstyle": "-", "color": color, "linewidth": 0.6, "shrinkA": 1}
            panel.annotate("", point, place, textcoords="offset points", arrowprops=leader)


def _moved(name: Annotation, place: tuple[int, int]) -> Bbox:
    name.set(position=place, horizontalalignment="left" if place[0] > 0 else "right")
    return name.get_window_extent()


if __name__ == "__main__":
    table = Path(sys.argv[1])
    draw(list(csv.DictReader(table.read_text("utf-8").splitlines())), table.with_suffix(".svg"))
