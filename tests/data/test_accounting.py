"""Every row that was written is used, or counted under a reason with its place."""

import random

import pandas as pd
import pytest
from data.samples import as_csv, load, rows_of, skipped_places, write

from sentiment_lab.data.readers import decoding

HEADER = ("review", "label")
TITLES = [("Guest survey",), ("Exported by", "the front desk"), ("# all stays", "2031")]


def messy_rows(chance):
    """Each row, with the reason that it is to be skipped for; "" if it is used, None if blank."""

    def row(n):
        text = f"stay {n} was " + chance.choice(["fine", "so, so", 'not "bad"', "long\nand loud"])
        label = chance.choice(["late", "rude", "kind"])
        kinds = [
            ((text, label), ""),
            ((text, ""), "no label"),
            (("", label), "no text"),
            (HEADER, "repeated header"),
            (("", ""), None),
        ]
        return chance.choices(kinds, [20, 2, 2, 1, 2] if n else [1, 0, 0, 0, 0])[0]

    rows = [row(n) for n in range(chance.randint(50, 90))]
    above = chance.choice([0, 0, chance.randint(1, 45)])
    first_header = next((n for n, (cells, _) in enumerate(rows) if cells == HEADER), len(rows))
    above = min(above, first_header)
    rows.insert(above, (HEADER, "repeated header" if above else None))
    titles = [(title, "above the header") for title in chance.sample(TITLES, chance.randint(0, 3))]
    return [*titles, *rows, *chance.choice([[], [(("End of the report",), "no label")]])]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_rows_used_and_rows_skipped_are_the_rows_written(tmp_path, monkeypatch, name):
    for seed in range(10 if name == "a.xlsx" else 40):
        chance = random.Random(seed)
        rows, path = messy_rows(chance), tmp_path / name
        table = [cells for cells, _ in rows]
        if name == "a.xlsx":
            pd.DataFrame(table).to_excel(path, header=False, index=False)
        else:
            monkeypatch.setattr(decoding, "BLOCK", chance.choice([1_600, 2**20]))
            delimiter, end = "," if name == "a.csv" else "\t", chance.choice(["\n", "\r\n"])
            write(path, as_csv(table, None, delimiter=delimiter, lineterminator=end))
        expected, line = {}, 1
        for row, (cells, reason) in enumerate(rows, 1):
            same = line == row or name == "a.xlsx"
            place = f"{name}:{row}" if same else f"{name}:{line} (line; spreadsheet row {row})"
            if reason:
                expected.setdefault(reason, []).append(place)
            line += 1 + cells[0].count("\n")
        corpus = load(path)
        assert rows_of(corpus) == [cells for cells, reason in rows if reason == ""], seed
        assert skipped_places(corpus) == expected, seed


def test_a_title_moves_no_id(read):
    plain, titled = read(as_csv()), read("Guest survey\n" + as_csv())
    assert titled.test.ids.tolist() == plain.test.ids.tolist()
