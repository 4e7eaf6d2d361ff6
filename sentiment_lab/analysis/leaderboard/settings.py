"""Which settings tell the rows of a block apart."""

from collections.abc import Sequence
from typing import Any

from sentiment_lab.runs.configurations import Configuration, grouped, spelled

_NEVER_SHOWN = {"model", "model.runs"}  # the first has a column of its own


def differences(rivals: Sequence[Configuration]) -> list[dict[str, Any]]:
    """For each configuration, the resolved settings that tell it from the others.

    A key is compared among the rows that it applies to. So the learning rates of two networks
    show, and a kernel size that all CNNs share does not, though the other models lack it.
    """
    settings = [each.settings | _loggers(each) for each in rivals]
    groups = {key for each in rivals for key in each.first.record.choices}
    keys = {key for own in settings for key in own} - _NEVER_SHOWN
    differing = sorted(
        (key for key in keys if _differs(key, settings)), key=lambda key: (key not in groups, key)
    )
    shown = [
        {key: own[key] for key in differing if key in own} | _edited_code(each, rivals)
        for each, own in zip(rivals, settings, strict=True)
    ]
    pairs = zip(rivals, shown, strict=True)
    for twins in grouped(pairs, lambda pair: spelled([pair[0].first.record.model, pair[1]])):
        if len({each.fingerprints("train") for each, _ in twins}) > 1:  # edited in between
            for each, own in twins:
                own["train_rows"] = each.fingerprints("train")[0][:6]
    return shown


def variants(
    rivals: Sequence[Configuration], shown: Sequence[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Of each one's `differences`, those that tell it from the other rows of the same model.

    They are the ones that were typed, and others only as far as those leave two rows alike.
    """
    typed = typed_keys(rivals)
    kept: dict[str, list[str]] = {}
    for twins in grouped(zip(rivals, shown, strict=True), lambda pair: pair[0].first.record.title):
        rows = [own for _, own in twins]
        keys = kept[twins[0][0].first.record.title] = []
        known = dict.fromkeys(key for own in rows for key in own)
        keys += [key for key in known if key in typed and _distinct(rows, [key]) > 1]
        for key in known:
            if _distinct(rows, [*keys, key]) > _distinct(rows, keys):
                keys.append(key)
    return [
        {key: own[key] for key in kept[each.first.record.title] if key in own}
        for each, own in zip(rivals, shown, strict=True)
    ]


def typed_keys(rivals: Sequence[Configuration]) -> set[str]:
    """The keys that an override of any of them names."""
    words = (word for each in rivals for word in each.first.record.overrides)
    return {word.partition("=")[0].lstrip("+~") for word in words}


def _distinct(rows: list[dict[str, Any]], keys: list[str]) -> int:
    return len({spelled([row.get(key) for key in keys]) for row in rows})


def _differs(key: str, rows: list[dict[str, Any]]) -> bool:
    """Among the rows that have the key, and those of their kind, which could have had it."""
    section, dot, _ = key.partition(".")

    def kind(row: dict[str, Any]) -> str:
        if dot and section in row:  # a config group, whose option decides which keys there are
            return spelled(row[section])
        if any(name.startswith(f"{section}.") for name in row if dot):  # such as trainer
            return section
        return row["model"]

    values = {spelled(row[key]) for row in rows if key in row}
    if lacking := {kind(row) for row in rows if key not in row}:
        values |= {spelled(None) for row in rows if key in row and kind(row) in lacking}
    return len(values) > 1


def _loggers(each: Configuration) -> dict[str, Any]:
    """They do not part seeds, so a row can have several."""
    found: dict[str, dict[str, Any]] = {}
    for run in each.runs:
        for key, value in run.settings.items():
            if key.partition(".")[0] == "logger":
                found.setdefault(key, {})[spelled(value)] = value
    values = {key: [each[name] for name in sorted(each)] for key, each in found.items()}
    return {key: several if len(several) > 1 else several[0] for key, several in values.items()}


def _edited_code(each: Configuration, rivals: Sequence[Configuration]) -> dict[str, str]:
    """The hashes of those of the user's classes that another row has in another version."""
    hashes = [
        digest[:6]
        for name, digest in each.first.record.code.items()
        if any(other.first.record.code.get(name, digest) != digest for other in rivals)
    ]
    return {"code": "+".join(hashes)} if hashes else {}
