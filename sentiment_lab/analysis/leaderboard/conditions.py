"""`--where`: keeping the runs whose settings meet a condition."""

import operator
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sentiment_lab.analysis.leaderboard.board import brief
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.runs.configurations import spelled
from sentiment_lab.runs.run import Run

_CONDITION = re.compile(r"\s*([^=<>]+?)\s*(<=|>=|[=<>])(.*)", re.DOTALL)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matching(runs: list[Run], condition: str) -> list[Run]:
    """The runs that meet a condition such as `model=cnn,gru`, `batch_size>32` or `tags=final`."""
    if not (found := _CONDITION.fullmatch(condition)):
        raise UserError(
            f"'{condition}' is no condition. Write KEY=VALUE, KEY<NUMBER or KEY>NUMBER, "
            "such as model=cnn,gru or tags=baseline. In a shell, quote one that has < or >."
        )
    if not runs:
        return runs
    key, sign, wanted = found.groups()
    require_setting(key, {"tags", *(name for run in runs for name in run.settings)})
    bound = _comparable(wanted)
    if sign != "=" and not isinstance(bound, float):
        raise UserError(f"'{condition}' needs one number after {sign}, as in {key}{sign}10.")
    options = {bound, *map(_comparable, wanted.split(","))}

    def meets(value: Any) -> bool:
        if sign == "=":
            return _comparable(spelled(value)) in options
        return type(value) in (int, float) and _ORDERS[sign](value, bound)

    if kept := [run for run in runs if any(map(meets, _values(run, key)))]:
        return kept
    hint = suggest(wanted, (brief(value) for run in runs for value in _values(run, key)))
    raise UserError(f"No finished run has {condition}. {hint}".strip())


def is_condition(text: str) -> bool:
    """Whether it has the form of one, unlike a bare name."""
    return bool(_CONDITION.fullmatch(text))


def require_setting(key: str, known: Collection[str]) -> None:
    """Refuse a key that none of the runs has."""
    if key not in known:
        nearest = suggest(key, known, dotted=True)
        raise UserError(f"These runs have no setting '{key}' to go by. {nearest}")


def _values(run: Run, key: str) -> list[Any]:
    """The run's value for the key: as it was given, as it came out, and as a table shows it."""
    if key == "tags":
        return run.record.tags
    if key == "model":
        return [run.record.model, run.record.title]
    values = [settings[key] for settings in (run.given, run.settings) if key in settings]
    return values + [brief(value) for value in values]


def _comparable(value: str) -> str | float:
    with suppress(ValueError):
        return float(value)  # 1e-3 is 0.001
    return value.replace(" ", "").lower()
