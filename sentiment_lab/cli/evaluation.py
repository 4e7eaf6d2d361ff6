"""What `evaluate` found, as tables on the terminal."""

from collections.abc import Sequence

from sentiment_lab.cli.scores import print_scores, span
from sentiment_lab.data.grouping import shown
from sentiment_lab.data.readers.options import listed
from sentiment_lab.inference.results import Result
from sentiment_lab.scoring.metrics import ERRORS, in_words
from sentiment_lab.terminal import plain, print_table

TEXTS_SHOWN = 5  # of each kind of change
_CHARACTERS_SHOWN = 160


def print_results(labels: Sequence[str], results: Sequence[Result], data: str, by: str) -> None:
    """Each model's scores on `data`, its sure answers, its slices, and how it differs."""
    names = [result["run"] for result in results] if len(results) > 1 else [data]
    # The matrix is that of the last model, which is the one in question.
    print_scores(labels, dict(zip(names, results, strict=True)), detail=names[-1])
    print()
    _print_automation(names, results)
    for name, result in zip(names, results, strict=True) if by else ():
        print()
        _print_slices(f"{name}: {by}" if len(results) > 1 else by, result)
    for result in results[1:]:
        print()
        _print_changes(results[0]["run"], result)


def _print_automation(names: Sequence[str], results: Sequence[Result]) -> None:
    rows = []
    for name, result in zip(names, results, strict=True):
        for position, level in enumerate(result["automation"]):
            right = ["", ""]
            if level["rows"]:
                right = [f"{level['right']:.1%}", span("accuracy", level["low"], level["high"])]
            share = [f"{level['rows']:,}", f"{level['share']:.1%}"]
            rows.append(["" if position else name, str(level["sure"]), *share, *right])
    print_table(["", "--sure", "rows", "answered", "right", "95% CI"], rows)


def _print_slices(title: str, result: Result) -> None:
    metric = result["metric"]
    rows = [
        [
            shown([each["value"]]),
            f"{each['rows']:,}",
            in_words(metric, each["score"]),
            span(metric, each["low"], each["high"]),
            "worse" if each["worse"] else "",
        ]
        for each in result["slices"]
    ]
    print_table([title, "rows", metric, "95% CI", ""], rows)
    worse = ", ".join(row[0] for row in rows if row[-1])
    print(plain(f"Worse than the other rows beyond chance: {worse or 'none'}."))


def _print_changes(reference: str, result: Result) -> None:
    metric, gap, changed = result["metric"], result["difference"], result["changed"]
    gain, low, high = (f"{points(metric, gap[key]):+.2f}" for key in ("estimate", "low", "high"))
    print(plain(f"{result['run']} less {reference}: {gain} {unit(metric)}"), end="")
    print(f" (95% CI {low} to {high}).")
    kinds = {kind: count for kind, count in result["changes"].items() if count}
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    print(f"Changed answer: {sum(kinds.values()):,} of {result['rows']:,} texts", end="")
    print(f" ({counts}). --format json lists them all.\n" if kinds else ".")
    rows = [
        ["" if position else kind, *(_short(each[key]) for key in ("before", "after", "text"))]
        for kind in kinds
        for position, each in enumerate(each for each in changed if each["change"] == kind)
    ]
    if rows:
        print_table(["", "before", "after", "text"], rows, left=4)


def points(metric: str, difference: float) -> float:
    """A difference of scores in the unit of `--no-worse-than`."""
    return difference if metric in ERRORS else 100 * difference


def unit(metric: str) -> str:
    """What `points` are, in words."""
    return f"in {metric}" if metric in ERRORS else f"points of {metric}"


def _short(cell: str | list[str]) -> str:
    text = ", ".join(listed(cell)) or "(none)"
    return text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…"
