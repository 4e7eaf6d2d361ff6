"""Predictions on standard output, printed as they come."""

import re
import sys
from collections.abc import Mapping
from io import TextIOWrapper
from typing import Any

from rich.cells import cell_len

from sentiment_lab.data.readers.options import listed
from sentiment_lab.inference.explanation import strongest
from sentiment_lab.inference.labelling import Labelling
from sentiment_lab.inference.model import Prediction
from sentiment_lab.inference.outputs import json_line, print_csv
from sentiment_lab.terminal import plain

_SIDES = {1: ("towards", "green"), -1: ("against", "red")}


def print_answers(labelling: Labelling, format: str) -> None:
    """Print every answer as a "table", as "jsonl" or as "csv"."""
    if isinstance(sys.stdout, TextIOWrapper) and format != "table":
        # Data is UTF-8 whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    {"table": _print_table, "jsonl": _print_jsonl, "csv": _print_csv}[format](labelling)


def _print_table(labelling: Labelling) -> None:
    """The text comes last, so that no column's width depends on rows that are still to come."""
    (answer, *numbers), sure = labelling.fields, labelling.model.sure
    shown = {label: plain(label) for label in labelling.model.labels}
    widths = sorted(map(cell_len, shown.values()))
    # Several labels get room for two, and more push the rest of their line aside.
    width = max(len(answer), widths[-1] if answer == "label" else sum(widths[-2:]) + 2)
    print(answer.ljust(width), "probability", *numbers, "text", sep="  ", flush=True)
    for _, predictions in labelling:
        for prediction in predictions:
            fields: Mapping[str, Any] = prediction
            if fields[answer] is None:
                cell, probability = "", f"< {sure:.1%}"
            else:
                labels, probabilities = listed(fields[answer]), prediction["probabilities"]
                cell = ", ".join([shown[label] for label in labels]) or "(none)"
                probability = " ".join([f"{probabilities[label]:.1%}" for label in labels])
            start = f"{cell}{' ' * (width - cell_len(cell))}  {probability:>11}  "
            for key in numbers:
                start += f"{fields[key]:{len(key)}.2f}  "
            if labelling.explain:
                _print_explained(start, prediction)
            else:
                print(start + plain(prediction["text"]))
        sys.stdout.flush()


def _print_explained(start: str, prediction: Prediction) -> None:
    from rich.console import Console
    from rich.text import Text

    text, explanation = prediction["text"], prediction["explanation"]
    largest = max((abs(word["weight"]) for word in explanation), default=0)
    lines, end = Text(start), 0
    for word in explanation:
        if abs(word["weight"]) > largest / 5:
            colour = _SIDES[1 if word["weight"] > 0 else -1][1]
            lines.append(plain(text[end : word["start"]]))
            strong = abs(word["weight"]) > largest / 2
            lines.append(plain(word["word"]), f"bold {colour}" if strong else colour)
            end = word["end"]
    lines.append(plain(text[end:]))
    label = prediction["explained"]
    about = "" if label == prediction.get("label") else f"{label}: "
    for sign, (side, colour) in _SIDES.items():
        if words := strongest(explanation, sign):
            lines.append(f"\n{side:>{cell_len(start) - 2}}  ", colour).append(plain(about + words))
    Console(soft_wrap=True, force_jupyter=False).print(lines)


def _print_jsonl(labelling: Labelling) -> None:
    for _, predictions in labelling:
        print(end="".join(map(json_line, predictions)), flush=True)


def _print_csv(labelling: Labelling) -> None:
    def with_plain_breaks(text: str) -> str:  # csv quotes only the line ending that it writes
        return re.sub(r"\r\n?", "\n", text) if "\r" in text else text

    clean = plain if sys.stdout.isatty() else with_plain_breaks
    print_csv(labelling.table(), sys.stdout, "\n", clean)
