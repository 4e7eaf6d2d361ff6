import bz2
import csv
import gzip
import lzma

import pytest
from data.samples import ROWS, as_csv, rows_of, skipped_places

from sentiment_lab.data import limits
from sentiment_lab.data.readers import decoding
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError

CLEAN = as_csv()
SWAPPED = [(label, text) for text, label in ROWS]


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(text=text, label=label) + "\n" for text, label in rows)


SAVED_AS = {
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + "  \n,\n",
    "bare separators": CLEAN + ",\n,\n",
    "title": "Hotel reviews\n\n" + CLEAN,
    "padded title": "Reviews,\n,\n" + CLEAN,
    "title with a comma": "Hotel reviews, 2024\n" + CLEAN,
    "title over unfamiliar names": "Reviews\n" + as_csv(header=("Aussage", "Urteil")),
    "comments": "# Exported: today\n# Source: survey\n" + CLEAN,
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "Excel's hint": "sep=;\n" + as_csv(delimiter=";"),
    "header spacing": as_csv(header=("Review ", " LABEL")),
    "survey header": as_csv(header=("What did you think of your stay with us?", "Verdict")),
    "numbered header": as_csv(SWAPPED, header=("0", "1")),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "space after comma": lines('"{text}", "{label}"', [("review", "label"), *ROWS]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": "label,review\n" + lines("{label},{text},"),
    "index column": as_csv([(n, *row) for n, row in enumerate(ROWS)], ("", "review", "label")),
    "no header": as_csv(header=None),
    "no header, label first": as_csv(SWAPPED, header=None),
    "triple bars": lines("{label} ||| {text}"),
    "fastText": lines("__label__{label} {text}"),
    "fastText, label last": lines("{text} __label__{label}"),
}


@pytest.mark.parametrize("name", ["reviews.csv", "REVIEWS.TXT"])
@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_as_the_clean_one(read, way, name):
    corpus = read(SAVED_AS[way], name)
    assert rows_of(corpus) == ROWS
    titled = "title" in way or way == "comments"
    assert list(corpus.skipped) == (["above the header"] if titled else [])


@pytest.mark.parametrize(("suffix", "packer"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(read, suffix, packer):
    packed = packer.compress(CLEAN.encode())
    assert rows_of(read(packed, f"reviews.csv.{suffix}")) == ROWS
    with pytest.raises(UserError, match="complete"):
        read(packed[:-20], f"reviews.csv.{suffix}")


@pytest.mark.parametrize("text", ["one\ntwo\n\nthree", "one\x85two", "one\u2028two", "a\x0cb\0c"])
def test_a_break_inside_a_cell_stays_in_its_row(read, text):
    rows = [*ROWS, (text, "positive"), *ROWS[:2]]
    assert rows_of(read(as_csv(rows))) == rows


def test_a_stray_carriage_return_splits_no_row(read):
    assert rows_of(read(CLEAN + "so\rgood,positive\n"))[-1] == ("so good", "positive")


@pytest.mark.parametrize("pattern", ["{text}\t{label}", "{label}\t{text}", "{label},{text}"])
def test_unclosed_quotes_merge_no_lines(read, pattern):
    rows = [(f'"{text}' if n % 3 == 0 else text, label) for n, (text, label) in enumerate(ROWS)]
    rows.append(('"Superb" is the word', "positive"))
    assert rows_of(read(lines(pattern, rows), "reviews.txt")) == rows


def test_stray_quotes_that_pair_up_merge_no_lines(read):
    rows = [('"Never again', "negative"), *ROWS, ('A screen of 50"', "positive")]
    assert rows_of(read(lines("{label}\t{text}", rows), "reviews.tsv")) == rows


def test_quotes_escaped_by_backslashes(read):
    corpus = read(CLEAN + '"they said \\"clean\\", ha",negative\n')
    assert rows_of(corpus)[-1] == ('they said "clean", ha', "negative")


@pytest.mark.parametrize("pattern", ["{text}{{0}}{label}", "{label}{{0}}{text}"])
@pytest.mark.parametrize("delimiter", ["@", ",", "::", " ", "，"])
def test_any_delimiter_may_also_occur_in_the_text(read, pattern, delimiter):
    rows = [(f"hi{delimiter * (n % 3)}{text}", label) for n, (text, label) in enumerate(ROWS)]
    corpus = read(lines(pattern, rows).format(delimiter), "reviews.txt", delimiter=delimiter)
    assert rows_of(corpus) == rows


def test_commas_in_every_text_do_not_outweigh_tabs(read):
    rows = [(f"The bed, they said, {text}", label) for text, label in ROWS]
    rows[0] = ("39 euros, 2 nights, no more", "positive")
    assert rows_of(read(lines("{label}\t{text}", rows), "reviews.txt")) == rows


def test_a_missed_delimiter_is_named(read):
    content = lines("{text}@{label}")
    with pytest.raises(UserError, match=r"dataset\.delimiter"):
        read(content, "reviews.txt")


def test_a_row_whose_cells_may_have_shifted_is_reported(read):
    content = as_csv([(n, *row) for n, row in enumerate(ROWS)], ("id", "review", "label"))
    corpus = read(content + "40,good, I think,positive\n")
    assert rows_of(corpus) == ROWS
    assert skipped_places(corpus) == {"more cells than columns": ["reviews.csv:42"]}


def test_a_first_row_with_a_rare_label_is_no_header(read):
    with pytest.raises(UserError, match=r"'n/a' .* only one row \(see reviews.csv:1\)"):
        read(as_csv([("We left after just the one night", "n/a"), *ROWS], header=None))


def test_a_text_that_reads_like_a_name_is_no_header(read):
    rows = [*ROWS[:7], ("review", "negative")]
    assert rows_of(read(as_csv(rows, header=None))) == rows


def test_header_can_be_stated(read):
    content = as_csv(header=("2024", "2025"))
    assert read(content, header=True).schema == InputSchema(["2024"], "2025")


@pytest.mark.parametrize(
    "own",
    [
        ["'@air is late', they said", "'tis fine"],
        ["'@one", "'@two", "'=three", "'-four", "@five"],
        ["'@one'", "'@two'", "'@three'", "'four'", "'five'"],
    ],
)
def test_a_users_own_apostrophes_stay(read, own):
    rows = [(text, "positive") for text in own] + ROWS
    assert rows_of(read(as_csv(rows))) == rows


def test_guards_come_off_though_the_added_columns_were_removed(read):
    rows = [(f"@air {text}", label) for text, label in ROWS]
    assert rows_of(read(as_csv([(f"'{text}", label) for text, label in rows]))) == rows


def test_words_for_nothing_are_text(read):
    rows = [(text, "None") for text in ("NA", "None", "null", "123", "nan", "=1+1")] + ROWS
    assert rows_of(read(as_csv(rows))) == rows


@pytest.mark.parametrize("short_row", ["no label here,", "no label here"])
def test_skipped_rows_are_reported_by_line(read, short_row):
    extra = f'"two\nlines",positive\n\n ,negative\n{short_row}\nreview,label\n'
    assert skipped_places(read("Title\n" + CLEAN + extra)) == {
        "above the header": ["reviews.csv:1"],
        "no text": ["reviews.csv:46 (line; spreadsheet row 45)"],
        "no label": ["reviews.csv:47 (line; spreadsheet row 46)"],
        "repeated header": ["reviews.csv:48 (line; spreadsheet row 47)"],
    }


def test_fasttext_rows_with_several_labels_are_reported(read):
    corpus = read(SAVED_AS["fastText"] + "\n__label__positive __label__negative so so\n", "a.txt")
    assert skipped_places(corpus) == {"several labels": ["a.txt:42"]}


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("gb18030", "房间很干净"), ("big5", "房間很乾淨"), ("latin-1", "très café")],
)
def test_other_encodings_are_named_not_guessed(read, encoding, text):
    rows = [*ROWS, (text, "positive")]
    content = as_csv(rows).encode(encoding)
    with pytest.raises(UserError, match=r"(?s)Line 42 of .*dataset\.encoding"):
        read(content)
    assert rows_of(read(content, encoding=encoding)) == rows


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_utf16(read, encoding):
    with pytest.raises(UserError, match="utf-16"):
        read(CLEAN.encode(encoding))
    assert rows_of(read(CLEAN.encode(encoding), encoding=encoding)) == ROWS


def test_a_wrong_or_unknown_encoding(read):
    with pytest.raises(UserError, match="Line 42 of"):
        read(CLEAN + "café,positive\n", encoding="ascii")
    with pytest.raises(UserError, match="not an encoding"):
        read(CLEAN, encoding="klingon")


@pytest.mark.parametrize("content", ["", "\n\n", "review,label\n"])
def test_a_file_without_rows(read, content):
    with pytest.raises(UserError, match=r"holds no rows|No column"):
        read(content)


@pytest.mark.parametrize("text", ["x" * 2_000, "x" * 20_000, "a line\n" * 3_000])
def test_an_overlong_text_is_refused(read, monkeypatch, text):
    monkeypatch.setattr(decoding, "BLOCK", 2_048)
    monkeypatch.setattr(limits, "MAX_TEXT", 1_000)
    monkeypatch.setattr(limits, "MAX_ROW", 8_000)
    with pytest.raises(UserError, match=r"reviews.csv:42 is too long: the limit is 1,000"):
        read(as_csv([*ROWS, (text, "positive")]))


def test_a_quote_that_never_closes_is_a_stray(read, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 512)
    monkeypatch.setattr(limits, "MAX_ROW", 600)
    corpus = read(lines("{text},{label}", [('"Oh', "negative"), *ROWS * 2]))
    assert rows_of(corpus) == [('"Oh', "negative"), *ROWS * 2]


def test_a_file_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MIN_UNPACKED", 2**20)
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        read(gzip.compress(b"a,1\n" * 2**19), "reviews.csv.gz")
