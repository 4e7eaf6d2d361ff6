"""Which settings tell the rows of a block apart."""

from collections.abc import Iterable, Sequence
from typing import Any

from sentiment_lab.runs.configurations import Configuration, grouped, spelled


def differences(rivals: Sequence[Configuration]) -> list[dict[str, Any]]:
    """For each configuration, the settings besides `model` that tell it from the others.

    A key that differs only because a group's option does, such as each model's own default
    learning rate, is left out.
    """

    def varies(key: str, among: Iterable[Configuration]) -> bool:
        return len({spelled(each.settings.get(key)) for each in among}) > 1

    groups = {key for each in rivals for key in each.first.record.choices}
    typed = {
        override.partition("=")[0].lstrip("+~")
        for each in rivals
        for override in each.first.record.overrides
    }
    by_model = grouped(rivals, lambda each: each.first.record.model)
    by_choices = grouped(rivals, lambda each: spelled([each.settings.get(key) for key in groups]))

    def tells(key: str) -> bool:
        chosen = key in groups or key in typed
        if chosen and varies(key, (each for each in rivals if key in each.settings)):
            return True
        return any(varies(key, peers) for peers in (by_model if chosen else by_choices))

    keys = sorted({key for each in rivals for key in each.settings} - {"model", "model.runs"})
    keys = sorted(filter(tells, keys), key=lambda key: key not in groups)
    shown = [{key: each.settings[key] for key in keys if key in each.settings} for each in rivals]
    pairs = zip(rivals, shown, strict=True)
    for twins in grouped(pairs, lambda pair: spelled([pair[0].first.record.model, pair[1]])):
        if len(twins) > 1:  # the same settings, on training rows that were edited in between
            for each, settings in twins:
                settings["train_rows"] = each.fingerprints("train")[0][:6]
    return shown
