"""Making the quotes of delimited text sound, so that a stray one cannot swallow rows.

CSV parsers let a cell that starts with `"` run on to the next `"`, however many lines later.
Here such a cell counts as quoted only if its closing quote also ends a cell.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from sentiment_lab.data import limits
from sentiment_lab.data.readers.decoding import count_lines

# `|(?!)` never matches. Without it, Python before 3.11.5 loses its place after a possessive group.
_OPENED = r'"[^"]*+(?:""[^"]*+|(?!))*+'
_QUOTED = _OPENED + '"'
_STILL_OPEN = re.compile(_OPENED + r"\Z")


def written_with_quotes(sample: str, delimiter: str) -> bool:
    """Whether a CSV writer made this text, as opposed to cells simply joined by a delimiter."""
    edge = re.escape(delimiter) + r"\n"
    quoted = re.compile(rf"(?<![^{edge}]) *+{_QUOTED} *(?=[{edge}])")
    cells = quoted.findall(sample)
    widths = {line.count(delimiter) for line in sample.split("\n") if line.strip()}
    if len(widths) == 1 and any("\n" in cell for cell in cells):
        return False  # every line is a whole row, and two stray quotes happen to pair up
    # A writer leaves no quote outside a quoted cell, though someone may have edited a few rows.
    strays = sum('"' in line for line in quoted.sub("", sample).split("\n"))
    return strays <= len(cells) / 4


def mend_quotes(blocks: Iterable[bytes], delimiter: str, source: str, line: int) -> Iterator[bytes]:
    """The same lines in blocks of whole rows, with the stray quotes escaped."""
    mender = Mender(delimiter)
    waiting = ""
    for block in blocks:
        if waiting or not _quotes_pair_up(block, delimiter):
            patient = len(waiting) < limits.MAX_ROW
            # Rows after a stray quote have delimiters; a text that goes on and on need not.
            if not patient and waiting.count(delimiter) <= 0.9 * waiting.count("\n"):
                raise limits.too_long(f"{source}:{line}")
            sound, waiting = mender.mend(waiting + block.decode(), more=patient)
            block = sound.encode()
        line += count_lines(block)
        yield block
    yield mender.mend(waiting)[0].encode()


def _quotes_pair_up(block: bytes, delimiter: str) -> bool:
    """Whether each quote is at the edge of a cell or doubled, as in nearly every block."""
    data = np.frombuffer(block, np.uint8)
    quotes = np.flatnonzero(data == ord('"'))
    beside = np.append(data[quotes[::2] - 1], data[quotes[1::2] + 1])  # a block ends in \n
    return len(quotes) % 2 == 0 and not beside.tobytes().strip(f'{delimiter}"\n'.encode())


class Mender:
    """Rewrites the cells with stray quotes as a CSV writer would have written them."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        mark = re.escape(delimiter)
        edge = mark + r"\n"
        # Skips all that needs no mending: sound quoted cells, and quotes inside unquoted cells.
        self.sound = re.compile(
            rf'[^"]*+(?:(?:(?<![^{edge}]){_QUOTED}(?=[{edge}])|(?<=[^{edge} ])")[^"]*+|(?!))*+'
        )
        self.padded = re.compile(rf"({_QUOTED}) *(?=[{edge}])")
        self.backslashed = re.compile(rf'"((?:[^"\\\n]|\\.|(?!))*+)"(?=[{edge}])')
        self.bare = re.compile(rf"[^{edge}]*")
        cell = rf"(?:{_QUOTED}|[^{edge}]*+)"
        self.rows = re.compile(rf"(?:(?>{cell})(?:{mark}(?>{cell})|(?!))*+\n|(?!))*+")

    def mend(self, text: str, more: bool = False) -> tuple[str, str]:
        """The mended rows, and the rest from a row whose quote `more` text may yet close."""
        pieces: list[str] = []
        done = 0
        while (quote := _end(self.sound, text, done)) < len(text):
            start = quote
            while start > done and text[start - 1] == " " != self.delimiter:
                start -= 1
            if start and text[start - 1] not in (self.delimiter, "\n"):
                end = _end(self.bare, text, quote)  # the quote is inside an unquoted cell
                cell = text[start:end]
            elif more and _STILL_OPEN.match(text, quote):
                sound = "".join(pieces) + text[done:start]
                cut = _end(self.rows, sound, 0)
                return sound[:cut], sound[cut:] + text[start:]
            else:
                cell, end = self._cell_at(text, quote)
            pieces += [text[done:start], cell]
            done = end
        return "".join(pieces) + text[done:], ""

    def _cell_at(self, text: str, quote: int) -> tuple[str, int]:
        """A cell that starts with a quote, as a CSV writer would have it, and its end."""
        if found := self.padded.match(text, quote):
            return found[1], found.end()
        if (found := self.backslashed.match(text, quote)) and "\\" in found[1]:
            content, end = re.sub(r'\\(["\\])', r"\1", found[1]), found.end()
        else:
            end = _end(self.bare, text, quote)
            content = text[quote:end]
        return '"' + content.replace('"', '""') + '"', end


def _end(pattern: re.Pattern[str], text: str, start: int) -> int:
    found = pattern.match(text, start)
    return found.end() if found else start
