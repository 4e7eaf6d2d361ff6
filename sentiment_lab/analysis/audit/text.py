"""An audit in words: the short form that every run prints, and the full one."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from sentiment_lab.data.collector import NO_LABEL
from sentiment_lab.terminal import plain

Audit = dict[str, Any]
_WIDTH = 80
_SHORT_CLASSES = 6
_NOTABLE_REPEATS = 0.05  # of the rows
_NEAR_COPIES = (
    "a near-copy may differ by case, punctuation, mentions, links, numbers, a retweet mark, "
    "a signature or a cut-off end"
)


def summary(audit: Audit) -> str:
    """The few lines that a run prints about its data."""
    if not audit["rows"]["train"]:
        skipped = [("Skipped", line) for line in _skipped(audit, places=3)]
        return _layout([*_head_without_labels(audit), *skipped, *_many_repeats(audit)])
    rows = ", ".join(f"{count:,} {split}" for split, count in audit["rows"].items())
    if folds := audit.get("folds"):
        rows = f"{_rows(audit['rows']['train'])}, cross-validated in {folds} folds"
    classes = list(zip(audit["labels"], audit["classes"]["train"], strict=True))
    shown = ", ".join(f"{label} ({count:,})" for label, count in classes[:_SHORT_CLASSES])
    if len(classes) > _SHORT_CLASSES:
        shown += f" and {len(classes) - _SHORT_CLASSES} more"
    lines = [
        ("Data", f"{audit['name']}: {rows}"),
        ("Columns", _columns(audit)),
        ("Classes", shown + _positive(audit)),
        *_kind(audit),
        *_picked(audit),
        ("Baseline", _baseline(audit)),
        *(("Skipped", line) for line in _skipped(audit, places=3)),
        *_many_repeats(audit),
        *(("Leak", line) for line in _leaks(audit)),
    ]
    return _layout(lines)


def details(audit: Audit) -> str:
    """All the findings, of today's audit or of one that an earlier release stored."""
    if not audit["rows"]["train"]:
        return "\n\n".join([_layout(_head_without_labels(audit)), _layout(_findings(audit))])
    splits = ", ".join(
        f"{split} {'drawn' if split in audit['drawn'] else 'supplied'}" for split in ("val", "test")
    )
    no_leak = "none between the splits"
    if folds := audit.get("folds"):
        splits = f"cross-validated in {folds} folds, so each row is tested once"
        no_leak = "none: copies and near-copies share a fold"
    head = [*_head(audit), ("Splits", splits + _positive(audit)), *_kind(audit), *_picked(audit)]
    findings = [
        *_together(audit),
        ("Baseline", _baseline(audit)),
        *_findings(audit),
        *(("Leak", line) for line in list(_leaks(audit, full=True)) or [no_leak]),
    ]
    return "\n\n".join([_layout(head), _class_table(audit), _layout(findings)])


def _head(audit: Audit) -> list[tuple[str, str]]:
    read = f"{audit['name']}: {audit['read']:,} rows read, {sum(audit['rows'].values()):,} used"
    if audit.get("beyond_limit"):
        read += f", {audit['beyond_limit']:,} left out by dataset.limit"
    return [("Data", read), ("Columns", _columns(audit))]


def _head_without_labels(audit: Audit) -> list[tuple[str, str]]:
    described = zip(audit["labels"], audit["descriptions"], strict=False)
    return [
        ("Data", f"{audit['name']}: {_rows(audit['unlabelled'], 'text')}, none with a label"),
        ("Columns", _columns(audit)),
        ("Classes", ", ".join(audit["labels"]) + _positive(audit)),
        *(("Classes", f"{label}: {text}") for label, text in described if text),
        ("Splits", "none: without labels, there is nothing to score a model on"),
    ]


def _findings(audit: Audit) -> list[tuple[str, str]]:
    exact, near = audit["duplicates"]["exact"], audit["duplicates"]["near"]
    conflicts = audit["conflicts"]
    findings = [
        *(("Lengths", line) for line in _lengths(audit)),
        *(("Skipped", line) for line in list(_skipped(audit, places=None)) or ["no rows"]),
        ("Repeats", f"{_rows(exact['rows'])} with the text of another{_pairs(exact)}"),
        ("Repeats", f"{_rows(near['rows'])} with a near-copy of another{_pairs(near)}"),
    ]
    if near["rows"]:
        findings.append(("Repeats", _NEAR_COPIES))
    if any(audit["rows"].values()):
        texts, rows = _rows(conflicts["texts"], "text"), _rows(conflicts["rows"])
        findings.append(
            ("Conflicts", f"{texts} with different labels, in {rows}{_pairs(conflicts)}")
        )
    if audit["skipped"] or exact["rows"] or near["rows"]:
        findings.append(("Places", "FILE:N is a line, or a row of a workbook; FILE#N is a record"))
    return findings


def _columns(audit: Audit) -> str:
    return ", ".join(
        f"{role} = {name if isinstance(name, str) else '[' + ', '.join(name) + ']'}"
        for role, name in audit["columns"].items()
    )


def _positive(audit: Audit) -> str:
    labels = audit["labels"]
    obvious = len(labels) != 2 or audit.get("multilabel") or labels[1].casefold() == "positive"
    return "" if obvious else f"; the positive class is {labels[1]}"


def _kind(audit: Audit) -> list[tuple[str, str]]:
    """A line for ratings and for multi-label data."""
    labels = audit["labels"]
    if ratings := audit.get("ratings"):
        low, high = (f"{ratings[end]:g}" for end in (0, -1))
        ends = "" if (low, high) == (labels[0], labels[-1]) else f" ({labels[0]} to {labels[-1]})"
        return [("Ratings", f"the classes are ordered, from {low} to {high}{ends}")]
    if not (found := audit.get("multilabel")):
        return []
    sizes = (f"{_rows(rows)} with {n}" for n, rows in enumerate(found["labels_per_row"]) if rows)
    lines = [f"multi-label, with {len(labels)} labels: {', '.join(sizes)}"]
    for split, name in (("val", "validation"), ("test", "test")):
        counts = zip(labels, audit["classes"][split], strict=True)
        if audit["rows"][split] and (absent := [label for label, rows in counts if not rows]):
            more = ", ..." if len(absent) > _SHORT_CLASSES else ""
            lines.append(f"no {name} row has {', '.join(absent[:_SHORT_CLASSES])}{more}")
    return [("Labels", line) for line in lines]


def _together(audit: Audit) -> list[tuple[str, str]]:
    sets = audit["multilabel"]["together"] if audit.get("multilabel") else []
    return [("Together", f"{_rows(each['rows'])}: {', '.join(each['labels'])}") for each in sets]


def _picked(audit: Audit) -> list[tuple[str, str]]:
    if not (rows := audit.get("picked")):
        return []
    return [
        ("Picked", f"{_rows(rows)} by suggest: they and their copies train, and are never scored")
    ]


def _many_repeats(audit: Audit) -> list[tuple[str, str]]:
    repeats = sum(kind["rows"] for kind in audit["duplicates"].values())
    share = repeats / (sum(audit["rows"].values()) or audit["unlabelled"])
    if share <= _NOTABLE_REPEATS:
        return []
    return [
        ("Repeats", f"{_rows(repeats)} ({share:.0%}) with a copy or near-copy of another's text")
    ]


def _baseline(audit: Audit) -> str:
    baseline = audit["baseline"]
    split, where = ("train", "all rows") if audit.get("folds") else ("val", "validation")
    if split == "train" and audit.get("picked"):
        where = "the rows that were not picked"
    if audit.get("multilabel"):
        return (
            f"giving every text every label scores a macro F1 of {baseline[split]:.1%} on {where}"
        )
    return f"always answering {baseline['label']} scores {baseline[split]:.1%} on {where}"


def _skipped(audit: Audit, places: int | None) -> Iterator[str]:
    for reason, found in audit["skipped"].items():
        yield f"{_rows(found['rows'])}, {reason}: {_places(found, places)}"
    if NO_LABEL in audit["skipped"]:
        yield "the rows with no label are kept as unlabelled texts"


def _leaks(audit: Audit, full: bool = False) -> Iterator[str]:
    def where(found: dict[str, Any]) -> str:
        return f": {_places(found)}" if full else ""

    for key, other in [("test_in_train", "train"), ("test_in_val", "validation")]:
        if (found := audit["overlap"][key])["rows"]:
            near = found["rows"] - found["exact"]
            copies = "a near-copy" if near == 1 else "near-copies"
            also = f", and {near:,} more as {copies}" if near else ""
            share = found["rows"] / audit["rows"]["test"]
            rows = _rows(found["exact"], "test row")
            yield f"{rows} also in {other}{also} ({share:.1%}){where(found)}"
    if (found := audit["val_seen"])["rows"]:
        yield f"{_rows(found['rows'], 'validation row')} also in train, so left out{where(found)}"


def _lengths(audit: Audit) -> Iterator[str]:
    where = " in train" if audit["rows"].get("val") else ""
    for unit in ("characters", "tokens"):
        if spread := audit[unit]:
            yield (
                f"{spread['min']:,} to {spread['max']:,} {unit}{where}, "
                f"median {spread['median']:,}, 95% within {spread['p95']:,}"
            )
    if tokens := audit["tokens"]:
        if tokens["max_length"]:
            yield (
                f"max_length={tokens['max_length']} cuts {tokens['texts_cut']:.1%} of the texts "
                f"and {tokens['tokens_cut']:.1%} of the tokens"
            )
        distinct = f"{tokens['distinct']:,} distinct tokens"
        if tokens["unknown_rate"] is None:
            yield distinct
        else:
            yield f"{distinct}; {tokens['unknown_rate']:.1%} of validation's tokens are unknown"


def _class_table(audit: Audit) -> str:
    splits = [split for split, rows in audit["rows"].items() if rows]
    counts = zip(audit["labels"], *map(audit["classes"].get, splits), strict=True)
    rows = [["class", *(splits if len(splits) > 1 else ["rows"])]] + [
        [plain(label), *(f"{count:,}" for count in row)]
        for label, *row in [*counts, ("all", *map(audit["rows"].get, splits))]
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
        file = re.sub(r"(?<=[:#])\d+( \(line.*)?$", "", place)
        shown.append(place.removeprefix(file) if previous == file != place else place)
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
