"""Rows grouped by a column's values, or by the day, week or month of its dates."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from typing import Self

from sentiment_lab.data.labels import label_key
from sentiment_lab.data.names import as_number
from sentiment_lab.errors import UserError

PERIODS = ("day", "week", "month")
MOST_GROUPS = 2_000

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.年] ?|(?=\d{4}(?!\d)))(\d\d?)[-/.月]? ?(\d\d?)?(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3}|\.\d+)?")  # in seconds or milliseconds
_SHEET_DAY = re.compile(r"([2-6]\d{4})(?:\.\d+)?")  # a spreadsheet's count of days
_MONTH = re.compile(rf"\b({'|'.join(_MONTHS)})[a-z]*", re.IGNORECASE)
_DAY = re.compile(r"(?<![\d:+])\d\d?(?![\d:])")
_YEAR = re.compile(r"(?<![\d+])(?:19|20)\d\d(?!\d)")


@dataclass(frozen=True)
class Grouping:
    """A column, and the period by which its dates are grouped, if any."""

    column: str
    period: str | None = None
    day_first: bool | None = None  # in dates such as 03/04/2025
    spellings: dict[str, str] = field(
        default_factory=dict, compare=False
    )  # the first of each value

    @classmethod
    def parse(cls, name: str) -> Self:
        """From `airline`, or from `created:week`."""
        column, _, period = name.rpartition(":")
        return cls(column, period) if column and period in PERIODS else cls(name)

    def fit(self, cells: Iterable[str]) -> Self:
        """Check that the column has dates, and learn their order. Reads only as far as it must."""
        if not self.period:
            return self
        first = unclear = ""
        for cell in filter(None, map(str.strip, cells)):
            first = first or cell
            dates = {order: _date(cell, order) for order in (True, False)}
            if not (orders := [order for order, day in dates.items() if day]):
                continue
            if len(orders) == 1 or not (unclear or _YEAR_LAST.match(cell)):
                return replace(self, day_first=orders[0] if len(orders) == 1 else None)
            unclear = unclear or cell
        if unclear:
            raise self._unclear(unclear)
        raise UserError(
            f"The column '{self.column}' has no dates to group by {self.period}: it "
            + (f"starts with '{first[:40]}'. " if first else "is empty. ")
            + f"Write them as 2025-03-31, or leave out ':{self.period}'."
        )

    def values(self, cells: Sequence[str]) -> list[str]:
        """Each cell's group; "" for a blank, or for no date. A week is named by its Monday."""
        groups = {cell: self._value(cell.strip()) for cell in dict.fromkeys(cells)}
        return list(map(groups.__getitem__, cells))

    def _value(self, cell: str) -> str:
        if not self.period:  # as among labels, case and spacing do not count
            return self.spellings.setdefault(label_key(cell), " ".join(cell.split()))
        day = _date(cell, bool(self.day_first))
        if self.day_first is None and day != _date(cell, True):
            raise self._unclear(cell)
        if day is None:
            return ""
        if self.period == "week":
            day -= timedelta(day.weekday())
        return day.isoformat()[: 7 if self.period == "month" else None]

    def _unclear(self, cell: str) -> UserError:
        return UserError(
            f"The column '{self.column}' does not show whether the day or the month comes first "
            f"in '{cell[:40]}'. Write all its dates as 2025-03-31."
        )


def grouped(name: str, cells: Sequence[str]) -> list[str]:
    """Each cell's group, for a whole column that is named as `airline` or `created:week`."""
    values = Grouping.parse(name).fit(cells).values(cells)
    check_groups(len(set(values)), [name])
    return values


def check_groups(count: int, names: Sequence[str]) -> None:
    """Refuse more groups than anyone could read."""
    if count > MOST_GROUPS:
        raise UserError(
            f"Grouping by {' and '.join(names)} gives more than {MOST_GROUPS:,} groups. Choose a "
            "column with fewer values, or group dates by COLUMN:day, COLUMN:week or COLUMN:month."
        )


def shown(values: Sequence[str]) -> str:
    """A group's name for a reader, from its value in each column."""
    return " / ".join(value or "(blank)" for value in values)


def value_order(value: str) -> tuple[bool, bool, float, str, str]:
    """The key that sorts numbers by size, then words and dates, then the blank."""
    number = as_number(value)
    return not value, number is None, number or 0, value.casefold(), value


def _date(cell: str, day_first: bool) -> date | None:
    """The day as it is written, whatever the time zone."""
    try:
        if found := _UNIX_TIME.fullmatch(cell):
            return datetime.fromtimestamp(int(found[1]), UTC).date()
        if found := _SHEET_DAY.fullmatch(cell):
            return date(1899, 12, 30) + timedelta(int(found[1]))
        if found := _YEAR_FIRST.match(cell):
            return date(int(found[1]), int(found[2]), int(found[3] or 1))
        if found := _YEAR_LAST.match(cell):
            day, month = map(int, found.group(1, 3) if day_first else found.group(3, 1))
            return date(int(found[4]) + (2000 if len(found[4]) == 2 else 0), month, day)
        if (named := _MONTH.search(cell)) and (year := _YEAR.search(cell)):
            day = int(found[0]) if (found := _DAY.search(cell)) else 1
            return date(int(year[0]), _MONTHS.index(named[1].lower()) + 1, day)
    except ValueError:  # there is no such day
        pass
    return None
