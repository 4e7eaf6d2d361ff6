"""From the labels as they were typed to an ordered list of classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from sentiment_lab.data.names import as_number, polarity
from sentiment_lab.errors import UserError, suggest


def tidy(label: str) -> str:
    """`1.0` is `1`, and spacing does not count."""
    label = " ".join(unicodedata.normalize("NFC", label).replace("\ufeff", "").split())
    number = as_number(label)
    return label if number is None else f"{number + 0.0:.15g}"


def label_key(label: str) -> str:
    """Equal for all spellings of one class."""
    return tidy(unicodedata.normalize("NFKC", label)).casefold()


def name_classes(
    counts: Mapping[str, int], label_map: Mapping[str, str], known: Mapping[str, str]
) -> dict[str, str]:
    """Each label's class, under its most frequent spelling; empty if `label_map` drops it.

    `known` gives a built-in corpus's numbers their names. `label_map` may use either.
    """
    mapping = {label_key(label): target for label, target in label_map.items()}
    targets = {}
    present, unmapped = set(), set()
    for label in counts:
        key = label_key(label)
        name = known.get(key, label)
        present |= {key, label_key(name)}
        target = mapping.get(key, mapping.get(label_key(name), name))
        targets[label] = tidy(target)
        if key not in mapping and as_number(name) is not None:
            unmapped.add(key)
    _check_map(mapping, present, unmapped)
    spellings: Counter[str] = Counter()
    for label, target in targets.items():
        if target:
            spellings[target] += counts[label]
    usual = {label_key(name): name for name, _ in reversed(spellings.most_common())}
    return {label: target and usual[label_key(target)] for label, target in targets.items()}


def _check_map(mapping: dict[str, str], present: set[str], unmapped: set[str]) -> None:
    for key in sorted(mapping.keys() - present):
        # A rating that nobody gave is no mistake, unless the map fits no label at all.
        if as_number(key) is None or not mapping.keys() & present:
            raise UserError(
                f"dataset.label_map names the label '{key}', which no row has. "
                f"{suggest(key, present)} If another column is meant, set dataset.label_column."
            )
    named = any(target and as_number(target) is None for target in mapping.values())
    if unmapped and named and any(as_number(key) is not None for key in mapping):
        left = sorted(unmapped, key=float)
        raise UserError(
            f"dataset.label_map does not say what becomes of the label {', '.join(left[:12])}. "
            f"Add {left[0]}:null to drop those rows, or {left[0]}:NAME to give them a class."
        )


def order_classes(classes: Sequence[str], positive: str) -> tuple[str, ...]:
    """From negative to positive where the names tell, else by number or alphabet."""
    ordered = sorted(classes, key=lambda name: (polarity(name) or 0, _natural(name)))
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
