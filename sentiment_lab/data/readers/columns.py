"""Which column holds the text and which the label, by their names and contents."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import fmean

from sentiment_lab.data import names
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.cells import (
    as_flag,
    is_missing,
    labels_in,
    may_be_packed,
    paths_in,
    unpack,
)
from sentiment_lab.data.readers.header import looks_like_labels
from sentiment_lab.data.readers.options import Options, listed
from sentiment_lab.errors import UserError, suggest

# A run of letters, or two characters of a script that is written without spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|(?<![^\s,.])[^\W\d_]+(?![\w:])")
# A date or a time of day, among no more than the names of days, months and zones.
_TIME = re.compile(
    r"(?=.*\d(:\d\d|[-/.]\d\d?[-/.]\d))([\W\d]|[A-Z][A-Za-z]{0,8}\b|T(?=\d)|[ap]m|at)+"
)
_SAMPLE = 500  # rows
_MOST_PATHS = 100  # listed for one nested column


class Columns:
    """A table's columns and dotted paths, judged on rows taken evenly from the given batches."""

    def __init__(self, batches: Sequence[Batch], source: str, options: Options) -> None:
        self.batches, self.source, self.options = batches, source, options
        self.names = list(dict.fromkeys(name for batch in batches for name in batch.columns))
        if any("\0" in name for name in self.names):
            advice = f"The names of the columns of {source} are not text. It may be in UTF-16"
            raise UserError(options.advise(advice, "encoding", "utf-16"))
        self._step = max(sum(map(len, batches)) // _SAMPLE, 1) | 1  # odd: classes often alternate
        self._paths: dict[str, list[str]] = {}  # of each nested column
        self._filled: dict[str, list[str]] = {}
        self.cells: dict[str, list[str]] = {}
        for name in self.names:
            cells = self._sample(name)
            nested = [unpack(c) for c in filter(may_be_packed, cells) if labels_in(c) is None]
            if len(nested) > sum(map(bool, cells)) / 2:
                paths = dict.fromkeys(path for value in nested for path in paths_in(value, name))
                self._paths[name] = list(islice(paths, _MOST_PATHS))
                del self.cells[name]
                for path in self._paths[name]:
                    self._sample(path)

    def all_cells(self, name: str, step: int = 1) -> Iterator[str]:
        """A whole column, or every `step`th cell of it."""
        return chain.from_iterable(batch.strings(name, step) for batch in self.batches)

    def lookup(self, wanted: str) -> str | None:
        """The column of that name, whatever its case and spacing, or of that number or path."""
        known = [*self.names, *self.cells]
        if wanted in known:
            return wanted
        alike = [name for name in known if names.column_key(name) == names.column_key(wanted)]
        if not alike and wanted.isdecimal() and int(wanted) > 0:
            alike = self.names[int(wanted) - 1 : int(wanted)]
        if not alike and "." in wanted and any(self.all_cells(wanted)):
            return wanted
        return alike[0] if alike else None

    def named(self, wanted: str, key: str) -> str:
        """The column that the setting `key` names."""
        if (found := self.lookup(wanted)) is None:
            nearest = suggest(wanted, self.cells, dotted=True).partition("Choose from")[0]
            raise UserError(
                f"{self.source} has no column '{wanted}' ({self.options.flag(key)}). "
                f"{nearest}Its columns are: {self._listing(list(self.cells))}."
            )
        return found

    def text(self, wanted: Sequence[str] = (), taken: Sequence[str] = ()) -> list[str]:
        """The columns to join into the text. `taken` ones are known to serve another purpose."""
        if wanted:
            return [self.named(name, "text_column") for name in wanted]
        free = [name for name in self.cells if name not in taken]
        if len(free) == 1:
            return free
        free = [
            name
            for name in free
            if not (names.is_label_name(name) or self._holds_sentiment(name) or self._is_time(name))
        ]
        length = {name: self._mean_words(name) for name in free}
        varied = [name for name in free if length[name] and not looks_like_labels(self.cells[name])]
        prose = [name for name in varied if length[name] >= 3]
        called = [name for name in free if names.is_text_name(name)]
        found = (
            [name for name in called if name in varied]
            or [name for name in called if not prose or not any(self.cells[name])]
            or prose
            or varied
            or [name for name in free if length[name] >= 2]
        )
        outer = [name for name in found if name in self.names]
        if len(found := outer or found) == 1:
            return found
        if not found:
            raise self._none_like("text", [name for name in free if length[name]])
        best = max(found, key=lambda name: (not names.is_reply_name(name), self._mean_words(name)))
        one = self.options.advise("Choose one, as in", "text_column", best)
        both = self.options.advise("Or join several", "text_column", found[:2])
        raise self._several("text", found, f"{one}\n{both}")

    def label(
        self, wanted: str | list[str] | None = None, taken: Sequence[str] = ()
    ) -> str | list[str]:
        """The column of labels, or a list of columns of 0 and 1, one for each label."""
        if wanted:
            return self._named_label([self.named(name, "label_column") for name in listed(wanted)])
        free = [name for name in self.cells if name not in taken]
        found = self._label_candidates([name for name in free if name in self.names])
        flags = [name for name in found if self._is_flag(name)]
        rows = set(zip(*(self.cells[name] for name in found), strict=True))
        if len(found) > len(flags) and all(len(set(self.cells[n])) == len(rows) > 1 for n in found):
            found = [max(found, key=self._mean_words)]  # the same classes as numbers and as words
        inner = [name for name in free if name not in self.names and self._may_be_label(name)]
        if len(found) == 1 and (not inner or self._is_telling(found[0])):
            return found[0]
        if not found:
            raise self._none_like("label", inner)
        found += inner
        best = max(found, key=self._label_rank)
        remedy = self.options.advise("Choose one, as in", "label_column", best)
        if len(flags) > 1:
            each = self.options.advise("If each stands for a label", "label_column", flags)
            remedy = each + self.options.advise("\nElse choose one, as in", "label_column", best)
        raise self._several("label", found, remedy)

    def filled(self, name: str) -> list[str]:
        """A sample of the cells that are not blank, even where they or their values are rare."""
        if name not in self._filled:
            cells = list(filter(None, self.cells.get(name) or self._sample(name)))
            if self._step > 1 and (len(cells) < _SAMPLE / 10 or len(set(cells)) == 1):
                cells = list(filter(None, self.all_cells(name)))
                cells = cells[:: len(cells) // _SAMPLE + 1] + sorted(set(cells))[:10]
                cells = list(filter(None, map(_shown, cells)))
            self._filled[name] = cells
        return self._filled[name]

    def _sample(self, name: str) -> list[str]:
        self.cells[name] = list(map(_shown, self.all_cells(name, self._step)))
        return self.cells[name]

    def _named_label(self, found: list[str]) -> str | list[str]:
        if paths := self._paths.get(found[0]):
            best = max(paths, key=self._label_rank)
            raise UserError(
                f"The column '{found[0]}' of {self.source} holds nested values, not labels. "
                f"It has: {self._listing(paths)}. "
                + self.options.advise("Choose one, as in", "label_column", best)
            )
        for name in found if len(found) > 1 else []:
            if self.filled(name) and not self._is_flag(name):
                raise UserError(
                    f"{self.options.flag('label_column')} lists several columns, so each must hold "
                    f"0 and 1, or true and false. This one does not: {self._listing([name])}."
                )
        return found if len(found) > 1 else found[0]

    def _label_candidates(self, free: list[str]) -> list[str]:
        if called := [name for name in free if names.is_label_name(name)]:
            filled = [name for name in called if self.filled(name)]
            # `sentiment_polarity` may be a measurement.
            return [name for name in filled if not self._is_measurement(name)] or filled or called
        filled = [name for name in free if self.filled(name)]
        possible = [name for name in filled if self._may_be_label(name)]
        likely = [name for name in filled if names.may_be_label_name(name)]
        if any(
            name in possible for name in likely
        ):  # such a name outweighs only an ordinary column
            return [
                name
                for name in possible
                if name in likely or self._holds_sentiment(name) or self._is_mostly_blank(name)
            ]
        if likely and not any(map(self._holds_sentiment, possible)):
            return likely + possible
        return possible or (filled if len(filled) == 1 and not self._paths else [])

    def _may_be_label(self, name: str) -> bool:
        cells = self.filled(name)
        if not cells or self._is_time(name):
            return False
        if self._is_mostly_blank(name):  # labelling may only have begun, with nothing yet repeated
            return looks_like_labels(cells * 2 if len(set(cells)) <= 10 else cells)
        return len(set(cells)) > 1 and looks_like_labels(cells)

    def _label_rank(self, name: str) -> tuple[bool, ...]:
        """Which column to give as the example."""
        possible = self._may_be_label(name)
        return (
            possible,
            "prediction" not in name,
            possible and self._holds_sentiment(name),
            self._is_telling(name) or name.endswith(".choices"),
            self._is_mostly_blank(name),
        )

    def _is_telling(self, name: str) -> bool:
        return names.is_label_name(name) or names.may_be_label_name(name)

    def _is_mostly_blank(self, name: str) -> bool:
        return sum(map(bool, self.cells[name])) < len(self.cells[name]) / 2

    def _is_flag(self, name: str) -> bool:
        cells = self.filled(name)
        return sum(as_flag(cell) is not None for cell in cells) > 0.9 * len(cells)

    def _is_measurement(self, name: str) -> bool:
        numbers = [names.as_number(cell) for cell in set(self.filled(name))]
        return sum(number is not None and not number.is_integer() for number in numbers) > 10

    def _is_time(self, name: str) -> bool:
        cells = list(filter(None, self.cells[name]))[:50]
        return (
            sum(len(cell) < 50 and bool(_TIME.fullmatch(cell)) for cell in cells) > len(cells) / 2
        )

    def _holds_sentiment(self, name: str) -> bool:
        values = {cell.casefold() for cell in self.cells[name] if cell}
        flags = {"yes", "no", "true", "false"}  # as likely to say "verified purchase"
        return bool(values - flags) and all(names.polarity(cell) is not None for cell in values)

    def _mean_words(self, name: str) -> float:
        return fmean([len(_WORD.findall(cell[:300])) for cell in self.cells[name] if cell] or [0])

    def _several(self, role: str, found: list[str], remedy: str) -> UserError:
        listing = self._listing(found)
        return UserError(
            f"Several columns of {self.source} could be the {role}: {listing}. {remedy}"
        )

    def _none_like(self, role: str, possible: list[str]) -> UserError:
        key, flag = f"{role}_column", self.options.flag
        remedy = f"Name it with {flag(key)}."
        if len(self.cells) == 1:
            remedy = (
                f"If a separator was missed, name it with {flag('delimiter')}. If the labels are "
                f"in a file of their own, name that with {flag('labels_path')}."
            )
        elif possible:
            best = max(possible, key=self._label_rank if role == "label" else self._mean_words)
            remedy = self.options.advise("Name it, as in", key, best)
        if role == "label":
            remedy = self.options.without_labels + remedy
        return UserError(
            f"No column of {self.source} looks like the {role}. "
            f"Its columns are: {self._listing(list(self.cells))}. {remedy}"
        )

    def _listing(self, found: list[str]) -> str:
        if len(found) > 8:
            return ", ".join(found[:50])
        return ", ".join(f"{name} ({''.join(self.filled(name)[:1])[:24]!r})" for name in found)


def _shown(cell: str) -> str:
    """A cell for judging its column: a list counts as its labels, and an empty one as blank."""
    if not may_be_packed(cell):
        return "" if is_missing(cell) else cell.strip()
    labels = labels_in(cell)
    return cell if labels is None else " ".join(sorted(labels)).strip()
