"""Making the quotes of delimited text sound, so that a stray one cannot swallow rows.

CSV parsers let a cell that starts with `"` run on to the next `"`, however many lines later.
Here such a cell counts as quoted only if its closing quote also ends a cell.
"""

import re
from collections.abc import Iterable, Iterator

from sentiment_lab.data import limits

_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_STILL_OPEN = re.compile(r'"[^"]*+(?:""[^"]*+)*+\Z')


def written_with_quotes(sample: str, delimiter: str) -> bool:
    """Whether a CSV writer may have made this text: one leaves no quote outside a quoted cell."""
    edge = re.escape(delimiter) + r"\n"
    rest = re.sub(rf"(?<![^{edge}]) *{_QUOTED} *(?=[{edge}])", "", sample)
    opened = re.search(rf'(?<![^{edge}])"[^"]*+(?:""[^"]*+)*+\Z', rest)  # cut off by the sample
    return '"' not in (rest[: opened.start()] if opened else rest)


def mend_quotes(blocks: Iterable[str], delimiter: str) -> Iterator[str]:
    """The same lines in blocks of whole rows, with the stray quotes escaped."""
    mender = _Mender(delimiter)
    waiting = ""
    for block in blocks:
        # A quote that is still open after the longest allowed row was a stray one.
        sound, waiting = mender.mend(waiting + block, more=len(waiting) < limits.MAX_ROW)
        if sound:
            yield sound
    if waiting:
        yield mender.mend(waiting, more=False)[0]


class _Mender:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        edge = re.escape(delimiter) + r"\n"
        # Tabs are rare in text: a "cell" with one on each of its lines is really several rows.
        rows = r'(?!"[^"\n]*+\n(?:[^"\n\t]*+\t[^"\n]*+\n|\n)*+[^"\n\t]*+\t[^"\n]*+"\n)'
        rows += r'(?!"[^"\n\t]*+\t[^"\n]*+\n[^"]*+"\t)'
        quoted = (rows if delimiter == "\t" else "") + _QUOTED
        # Skips all that needs no mending: sound quoted cells, and quotes inside unquoted cells.
        self.sound = re.compile(
            rf'[^"]*+(?:(?:(?<![^{edge}]){quoted}(?=[{edge}])|(?<=[^{edge} ])")[^"]*+)*+'
        )
        self.padded = re.compile(rf"({quoted}) *(?=[{edge}])")
        self.backslashed = re.compile(rf'"((?:[^"\\\n]|\\.)*+)"(?=[{edge}])')
        self.cell = re.compile(rf"[^{edge}]*")

    def mend(self, text: str, more: bool) -> tuple[str, str]:
        """The mended rows, and the text from the row on whose quote `more` text may close."""
        pieces: list[str] = []
        done = 0
        while (quote := _end(self.sound, text, done)) < len(text):
            start = quote
            while start > done and text[start - 1] == " " != self.delimiter:
                start -= 1
            if start and text[start - 1] not in (self.delimiter, "\n"):
                end = _end(self.cell, text, quote)  # the quote is inside an unquoted cell
                cell = text[start:end]
            elif more and _STILL_OPEN.match(text, quote):
                return self._whole_rows("".join(pieces) + text[done:start], text[start:])
            else:
                cell, end = self._cell_at(text, quote)
            pieces += [text[done:start], cell]
            done = end
        return "".join(pieces) + text[done:], ""

    def _cell_at(self, text: str, quote: int) -> tuple[str, int]:
        if found := self.padded.match(text, quote):
            return found[1], found.end()
        if (found := self.backslashed.match(text, quote)) and "\\" in found[1]:
            content, end = re.sub(r'\\(["\\])', r"\1", found[1]), found.end()
        else:
            end = _end(self.cell, text, quote)
            content = text[quote:end]
        return '"' + content.replace('"', '""') + '"', end

    def _whole_rows(self, sound: str, rest: str) -> tuple[str, str]:
        edge = re.escape(self.delimiter) + r"\n"
        cell = rf"(?:{_QUOTED}|[^{edge}]*+)"
        cut = _end(re.compile(rf"(?:{cell}(?:{re.escape(self.delimiter)}{cell})*+\n)*+"), sound, 0)
        return sound[:cut], sound[cut:] + rest


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
