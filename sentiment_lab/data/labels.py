"""From the labels as they were typed to an ordered list of classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches

from sentiment_lab.data.names import as_number, polarity
from sentiment_lab.data.readers.options import NONE, Options
from sentiment_lab.errors import UserError, suggest

HIDDEN = "-1"  # the label of every row whose true one a benchmark keeps to itself
_SEPARATORS = ",#;|"


class UnknownLabels(UserError):
    """Some `labels`, as they were typed, stand for no class."""

    def __init__(self, message: str, labels: Collection[str] = ()) -> None:
        super().__init__(message)
        self.labels = labels


def tidy(label: str) -> str:
    """Spacing does not count, and `1.0` is `1`. Fractions stay as typed: `1.10` is not `1.1`."""
    label = " ".join(unicodedata.normalize("NFC", label).replace("\ufeff", "").split())
    number = as_number(label)
    return f"{number + 0.0:.15g}" if number is not None and number.is_integer() else label


def label_key(label: str) -> str:
    """Equal for all spellings of one class."""
    return tidy(unicodedata.normalize("NFKC", label)).casefold()


def rename(label: str, label_map: Mapping[str, str], known: Mapping[str, str]) -> str:
    """What a label becomes; empty if `label_map` drops it.

    `known` gives a built-in corpus's numbers their names. `label_map` may use either.
    Both are looked up by `label_key`.
    """
    name = known.get(label_key(label), label)
    return tidy(label_map.get(label_key(label), label_map.get(label_key(name), name)))


def by_key(label_map: Mapping[str, str]) -> dict[str, str]:
    """A map as `rename` takes it."""
    return {label_key(label): target for label, target in label_map.items()}


def name_classes(
    counts: Mapping[str, int],
    label_map: Mapping[str, str],
    known: Mapping[str, str],
    classes: Sequence[str] = (),
) -> dict[str, str]:
    """Each label's class; empty if `label_map` drops it.

    A class is spelled as in `classes`, if any are listed, and else as most rows have it.
    """
    mapping = by_key(label_map)
    _check_map(label_map, {label_key(label): rename(label, {}, known) for label in counts})
    targets = {label: rename(label, mapping, known) for label in counts}
    spellings: Counter[str] = Counter()
    for label, target in targets.items():
        if target:
            spellings[target] += counts[label]
    usual = {label_key(name): name for name, _ in reversed(spellings.most_common())}
    if classes:
        usual = {label_key(name): name for name in classes}
        if stray := [one for one, to in targets.items() if to and label_key(to) not in usual]:
            raise _not_listed(stray, classes, label_map, any_fits=len(stray) < len(targets))
    return {label: target and usual[label_key(target)] for label, target in targets.items()}


def likely_map(labels: Sequence[str], classes: Sequence[str]) -> dict[str, str | None]:
    """For each label, the class that it seems to mean, if any. `labels` are in their order."""
    by_polarity = {polarity(name): name for name in classes if polarity(name) is not None}
    if len(labels) == len(classes) == len(by_polarity) and None not in map(as_number, labels):
        return dict(zip(labels, order_classes(classes), strict=True))  # as in 0 and 1
    by_spelling = {label_key(name): name for name in classes}

    def misspelt(label: str) -> str | None:
        close = get_close_matches(label_key(label), by_spelling, n=1, cutoff=0.85)
        return by_spelling[close[0]] if close and polarity(label) is None else None

    return {label: by_polarity.get(polarity(label)) or misspelt(label) for label in labels}


def _not_listed(
    labels: list[str], classes: Sequence[str], label_map: Mapping[str, str], any_fits: bool
) -> UserError:
    shown = order_classes({label_key(one): tidy(one) for one in labels}.values())[:20]
    advice = "Correct each, add it to dataset.classes, or map it to a class or to null (skip)"
    remedy = Options().advise(advice, "label_map", {**label_map, **likely_map(shown, classes)})
    if not any_fits:
        remedy += Options().advise("\nIf these are not the labels at all", "label_column", NONE)
    fault = f"Some labels are not among dataset.classes ({', '.join(classes)}): {', '.join(shown)}"
    return UnknownLabels(f"{fault}. {remedy}", labels)


def _check_map(label_map: Mapping[str, str], names: dict[str, str]) -> None:
    mapping = by_key(label_map)
    present = {*names, *map(label_key, names.values())}
    unmapped = [key for key in names.keys() - mapping.keys() if as_number(names[key]) is not None]
    for key in sorted(mapping.keys() - present):
        # A rating that nobody gave is no mistake, unless the map fits no label at all.
        # Nor is dropping the -1 or `nan` of rows that already count as unlabelled.
        is_rating = as_number(key) is not None and mapping.keys() & present
        if not is_rating and (mapping[key] or key not in (HIDDEN, "nan")):
            raise UserError(
                f"dataset.label_map names the label '{key}', which no row has. "
                f"{suggest(key, present)} If another column is meant, set dataset.label_column."
            )
    ratings = [target for key, target in mapping.items() if as_number(key) is not None]
    if unmapped and any(target and as_number(target) is None for target in ratings):
        left = sorted(unmapped, key=_natural)
        advice = "Put a class in place of null, or drop those rows"
        raise UserError(
            f"dataset.label_map does not say what becomes of the label {', '.join(left[:12])}. "
            + Options().advise(advice, "label_map", {**label_map, **dict.fromkeys(left)})
        )


def find_separator(labels: Collection[str]) -> tuple[str, str] | None:
    """A mark that seems to join several labels in one cell, and such a cell."""
    keys = set(map(label_key, labels))
    for mark in _SEPARATORS:
        joined = {label: label.split(mark) for label in labels if mark in label}
        orders: dict[frozenset[str], list[str]] = {}
        for label, cut in joined.items():
            parts = list(map(label_key, cut))
            reordered = orders.setdefault(frozenset(parts), parts) != parts
            if len(set(parts)) > 1 and (reordered or keys.issuperset(parts)):
                return mark, label
    return None


def order_classes(classes: Iterable[str], positive: str = "") -> tuple[str, ...]:
    """From negative to positive where the names tell, else by number or alphabet."""
    ordered = sorted(classes, key=lambda name: (polarity(name) or 0, _natural(name), name))
    return positive_last(ordered, positive)


def positive_last(classes: Sequence[str], positive: str) -> tuple[str, ...]:
    """The classes in their order, but with the one named by `dataset.positive_label` second."""
    ordered = list(classes)
    if positive:
        chosen = [name for name in ordered if label_key(name) == label_key(positive)]
        if not chosen:
            raise UserError(
                f"dataset.positive_label={positive} is not a class. {suggest(positive, ordered)}"
            )
        if len(ordered) > 2:
            raise UserError(
                f"dataset.positive_label needs two classes, and there are {len(ordered)}. "
                "Leave it out, or merge classes with dataset.label_map."
            )
        ordered.sort(key=chosen.count)
    return tuple(ordered)


def _natural(name: str) -> list[tuple[str, float]]:
    """`2 stars` comes before `10 stars`, and `-1` before `0`."""
    if (number := as_number(name)) is not None:
        return [("", number)]
    parts = re.findall(r"(\D*)(\d{0,15})", name.casefold())
    return [(letters, float(digits or 0)) for letters, digits in parts]
