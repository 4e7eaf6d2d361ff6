import pytest

from sentiment_lab.data.grouping import grouped
from sentiment_lab.errors import UserError


@pytest.mark.parametrize(
    "cell",
    [
        "2025-03-27",
        "2025-03-27 23:35:52 -0800",
        "2025-03-27T01:00:00+09:00",
        "2025/3/27 9:15",
        "20250327",
        "2025年3月27日",
        "27.03.2025",
        "3/27/25 11:35",
        "March 27th, 2025",
        "27-Mar-2025",
        "Thu Mar 27 11:35:52 +0000 2025",
        "Thu, 27 Mar 2025 11:35:52 -0800",
        "45743.5",
        "1743076800",
        "1743076800000",
    ],
)
def test_dates_as_people_write_them(cell):
    found = [grouped(f"at:{period}", ["", cell, "soon"]) for period in ("day", "week", "month")]
    assert found == [["", value, ""] for value in ("2025-03-27", "2025-03-24", "2025-03")]


def test_a_week_may_begin_in_the_year_before():
    assert grouped("at:week", ["2025-01-05", "2025-01-06"]) == ["2024-12-30", "2025-01-06"]


def test_the_column_shows_whether_the_day_comes_first():
    assert grouped("at:month", ["03/04/2025", "13/04/2025"]) == ["2025-04", "2025-04"]
    assert grouped("at:month", ["03/04/2025", "03/14/2025"]) == ["2025-03", "2025-03"]
    for cells in (["03/04/2025", "05/04/2025"], ["2025-04-01", "03/04/2025"]):
        with pytest.raises(UserError, match="day or the month comes first in '03/04/2025'"):
            grouped("at:month", cells)


def test_other_values_group_under_their_first_spelling():
    assert grouped("ratio 1:2", [" a\xa0b", "Ａ B", "007", "7"]) == ["a b", "a b", "007", "007"]


def test_refusals():
    with pytest.raises(UserError, match=r"no dates to group by week.*'Delta'"):
        grouped("airline:week", ["Delta", "12"])
    with pytest.raises(UserError, match="more than 2,000 groups"):
        grouped("id", list(map(str, range(2001))))
