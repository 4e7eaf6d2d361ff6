"""An audit in words: the short form that every run prints, and the full one."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from sentiment_lab.terminal import plain

Audit = dict[str, Any]
_WIDTH = 80
_SHORT_CLASSES = 6


def summary(audit: Audit) -> str:
    rows = ", ".join(f"{count:,} {split}" for split, count in audit["rows"].items())
    classes = list(zip(audit["labels"], audit["classes"]["train"], strict=True))
    shown = ", ".join(f"{label} ({count:,})" for label, count in classes[:_SHORT_CLASSES])
    if len(classes) > _SHORT_CLASSES:
        shown += f" and {len(classes) - _SHORT_CLASSES} more"
    lines = [
        ("Data", f"{audit['name']}: {rows}"),
        ("Columns", _columns(audit)),
        ("Classes", shown + _positive(audit)),
        ("Baseline", _baseline(audit)),
        *(("Skipped", line) for line in _skipped(audit, places=3)),
        *(("Leak", line) for line in _leaks(audit)),
    ]
    return _layout(lines)


def details(audit: Audit) -> str:
    used = sum(audit["rows"].values())
    read = f"{audit['name']}: {audit['read']:,} rows read, {used:,} used"
    if audit["beyond_limit"]:
        read += f", {audit['beyond_limit']:,} left out by dataset.limit"
    drawn = [
        f"{split} {'drawn' if split in audit['drawn'] else 'supplied'}" for split in ("val", "test")
    ]
    duplicates, conflicts = audit["duplicates"], audit["conflicts"]
    exact, near = duplicates["exact"], duplicates["near"]
    head = [
        ("Data", read),
        ("Columns", _columns(audit)),
        ("Splits", ", ".join(drawn) + _positive(audit)),
    ]
    findings = [
        ("Baseline", _baseline(audit)),
        *(("Lengths", line) for line in _lengths(audit)),
        *(("Skipped", line) for line in list(_skipped(audit, places=None)) or ["no rows"]),
        ("Repeats", f"{_rows(exact['rows'])} with the text of another{_pairs(exact)}"),
        ("Repeats", f"{near['rows']:,} more but for case, spacing or punctuation{_pairs(near)}"),
        (
            "Conflicts",
            f"{_rows(conflicts['texts'], 'text')} with different labels, "
            f"in {_rows(conflicts['rows'])}{_pairs(conflicts)}",
        ),
        *(("Leak", line) for line in list(_leaks(audit, full=True)) or ["none between the splits"]),
    ]
    return "\n\n".join([_layout(head), _class_table(audit), _layout(findings)])


def _columns(audit: Audit) -> str:
    return ", ".join(f"{role} = {name}" for role, name in audit["columns"].items())


def _positive(audit: Audit) -> str:
    labels = audit["labels"]
    obvious = len(labels) != 2 or labels[1].casefold() == "positive"
    return "" if obvious else f"; the positive class is {labels[1]}"


def _baseline(audit: Audit) -> str:
    baseline = audit["baseline"]
    return f"always answering {baseline['label']} scores {baseline['val']:.1%} on validation"


def _skipped(audit: Audit, places: int | None) -> Iterator[str]:
    for reason, found in audit["skipped"].items():
        yield f"{_rows(found['rows'])}, {reason}: {_places(found, places)}"


def _leaks(audit: Audit, full: bool = False) -> Iterator[str]:
    def where(found: dict[str, Any]) -> str:
        return f": {_places(found)}" if full else ""

    for key, other in [("test_in_train", "train"), ("test_in_val", "validation")]:
        if (found := audit["overlap"][key])["rows"]:
            near = found["rows"] - found["exact"]
            also = f", and {near:,} more nearly so" if near else ""
            share = found["rows"] / audit["rows"]["test"]
            rows = _rows(found["exact"], "test row")
            yield f"{rows} also in {other}{also} ({share:.1%}){where(found)}"
    if (found := audit["val_seen"])["rows"]:
        yield f"{_rows(found['rows'], 'validation row')} also in train, so left out{where(found)}"


def _lengths(audit: Audit) -> Iterator[str]:
    for unit in ("characters", "tokens"):
        if spread := audit[unit]:
            yield (
                f"{spread['min']:,} to {spread['max']:,} {unit} in train, "
                f"median {spread['median']:,}, 95% within {spread['p95']:,}"
            )
    if tokens := audit["tokens"]:
        if tokens["max_length"]:
            yield (
                f"max_length={tokens['max_length']} cuts {tokens['texts_cut']:.1%} of the texts "
                f"and {tokens['tokens_cut']:.1%} of the tokens"
            )
        yield (
            f"{tokens['distinct']:,} distinct tokens; {tokens['unknown_rate']:.1%} of "
            "validation's tokens are unknown"
        )


def _class_table(audit: Audit) -> str:
    counts = zip(audit["labels"], *audit["classes"].values(), strict=True)
    rows = [["class", *audit["classes"]]] + [
        [plain(label), *(f"{count:,}" for count in row)]
        for label, *row in [*counts, ("all", *audit["rows"].values())]
    ]
    width = max(_columns_taken(row[0]) for row in rows)
    return "\n".join(
        name + " " * (width - _columns_taken(name)) + "".join(f"{cell:>11}" for cell in cells)
        for name, *cells in rows
    )


def _columns_taken(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _rows(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _places(found: dict[str, Any], most: int | None = None) -> str:
    """`reviews.csv:4, 17, 20`: a file is named once for a run of its lines."""
    shown, previous = [], None
    for place in found["places"][:most]:
        file, _, line = place.rpartition(":")
        shown.append(line if file and file == previous else place)
        previous = file
    return ", ".join(shown) + (", ..." if found["rows"] > len(shown) else "")


def _pairs(found: dict[str, Any]) -> str:
    pairs = [" and ".join(pair) for pair in found["pairs"][:2]]
    return f", such as {'; '.join(pairs)}" if pairs else ""


def _layout(lines: Sequence[tuple[str, str]]) -> str:
    """Topics on the left, each named once, and their text wrapped beside them."""
    wrapped, previous = [], None
    for topic, text in lines:
        start = f"{'' if topic == previous else topic:<10}"
        # Wide characters take two columns each, and textwrap counts one.
        width = max(_WIDTH - (_columns_taken(text) - len(text)), _WIDTH // 2)
        wrapped += textwrap.wrap(
            plain(text),
            width,
            initial_indent=start,
            subsequent_indent=" " * 10,
            break_on_hyphens=False,
        )
        previous = topic
    return "\n".join(wrapped)
