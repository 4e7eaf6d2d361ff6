"""Whether classes are the steps of a scale, and the value of each."""

import re
from itertools import pairwise

from sentiment_lab.data.collector import LabelledRows
from sentiment_lab.data.names import as_number, is_rating_name, polarity
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError

MIN_STEPS = 3
_WITH_UNIT = re.compile(r"(\d+(?:[.,]\d+)?)\D")  # as in `4 stars`, `4/5` and `4星`


def ratings_of(
    labelled: LabelledRows, column: str | list[str], ordered: bool | None
) -> tuple[float, ...] | None:
    """The value of each class, ascending, if they are ratings. Words count from 1.

    `column` names the label column, and `ordered` is the setting of that name.
    """
    classes, multilabel = labelled.classes, labelled.rows.targets.ndim > 1
    if ordered and multilabel:
        raise UserError(
            "dataset.ordered=true needs one label for each text, and this data is multi-label. "
            "Leave it out."
        )
    if ordered is False or multilabel:
        return None
    if len(classes) < MIN_STEPS:
        if ordered:
            raise UserError(
                f"dataset.ordered=true needs {MIN_STEPS} or more classes, and there are only "
                f"{', '.join(classes)}. Leave it out."
            )
        return None
    values = list(map(_number, classes))
    numbers = _ascending(values)
    named = isinstance(column, str) and is_rating_name(column)
    if numbers and (ordered or named or all(map(is_rating_name, classes))):
        return numbers
    if _ascending(list(map(polarity, classes))) or (ordered and labelled.listed and None in values):
        return tuple(float(step + 1) for step in range(len(classes)))
    if ordered:
        advice = (
            "dataset.ordered=true needs the classes from the lowest to the highest. "
            "Put this list in that order"
        )
        raise UserError(Options().advise(advice, "classes", list(classes)))
    return None


def _number(name: str) -> float | None:
    number, start = as_number(name), _WITH_UNIT.match(name)
    return as_number(start[1]) if number is None and start else number


def _ascending(values: list[float | None]) -> tuple[float, ...] | None:
    """The values, if all are known and each is above the last."""
    known = tuple(value for value in values if value is not None)
    is_scale = len(known) == len(values) and all(low < high for low, high in pairwise(known))
    return known if is_scale else None
