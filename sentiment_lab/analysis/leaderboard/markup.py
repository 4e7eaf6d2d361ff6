"""A table in Markdown or LaTeX, in which a user's words stay text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from sentiment_lab.analysis.leaderboard.figures import MARKS, Cell
from sentiment_lab.terminal import plain

_LATEX = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*`"},  # TeX would read them with what goes before
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "×": r"$\times$",
        "–": "--",
        "…": r"\dots{}",
        "†": r"\textsuperscript{\dag}",
        "‡": r"\textsuperscript{\ddag}",
    }
)


@dataclass(frozen=True)
class Table:
    """Columns by their headings: first those that name a row, then those of figures."""

    words: dict[str, list[str]]
    numbers: dict[str, list[Cell]]
    caption: str = ""
    notes: list[str] = field(default_factory=list)


def markdown_table(table: Table) -> Iterator[str]:
    """Its lines, with the caption above and the notes below."""

    def figure(cell: Cell) -> str:
        number, marks = map(markdown_text, _parted(cell))
        return f"**{number}**{marks}" if cell.is_best else number + marks

    columns = [
        *([markdown_text(name), ":--", *map(markdown_text, c)] for name, c in table.words.items()),
        *([markdown_text(name), "--:", *map(figure, c)] for name, c in table.numbers.items()),
    ]
    if table.caption:
        yield from (markdown_text(table.caption), "")
    yield from (f"| {' | '.join(cells)} |" for cells in zip(*columns, strict=True))
    for note in [*table.notes, *_bold(table)]:
        yield from ("", markdown_text(note))


def markdown_text(text: str) -> str:
    """The text, with whatever Markdown would obey escaped."""
    # An underscore inside a word, and a "<" that opens no tag, are plain text as they are.
    return re.sub(r"[\\`*\[\]|&~$]|<(?!\.)|(?<!\w)_|_(?![^\W_])", r"\\\g<0>", plain(text))


def latex_table(table: Table) -> Iterator[str]:
    """The lines of a `table` environment that needs no package, with the notes in its caption."""

    def figure(cell: Cell) -> str:
        number, marks = map(_latex_text, _parted(cell))
        number = rf"\textbf{{{number}}}" if cell.is_best else number
        return rf"{number}\rlap{{{marks}}}" if marks else number  # the digits stay in line

    columns = [
        *([_latex_text(name), *map(_latex_text, c)] for name, c in table.words.items()),
        *([_latex_text(name), *map(figure, c)] for name, c in table.numbers.items()),
    ]
    header, *rows = (" & ".join(cells) + r" \\" for cells in zip(*columns, strict=True))
    caption = _latex_text(" ".join([f"{table.caption}.", *table.notes, *_bold(table)]))
    if max("".join([caption, header, *rows])) > "ſ":
        yield "% Some names are not in Latin letters: use XeLaTeX or LuaLaTeX, and a font for them."
    yield from (r"\begin{table}", r"\centering")
    yield rf"\begin{{tabular}}{{{'l' * len(table.words)}{'r' * len(table.numbers)}}}"
    yield from (r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}")
    yield from (rf"\caption{{{caption}}}", r"\end{table}")


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-\0", plain(text)).translate(_LATEX).replace("\0", "{}")


def _bold(table: Table) -> list[str]:
    cells = (cell for column in table.numbers.values() for cell in column)
    return ["Bold is the best on validation."] if any(cell.is_best for cell in cells) else []


def _parted(cell: Cell) -> tuple[str, str]:
    """Its number and its marks."""
    number = cell.text.rstrip(MARKS)
    return number, cell.text[len(number) :]
