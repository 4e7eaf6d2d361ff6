"""Which column holds the text and which the label, by their names and contents."""

import re
import shlex
from collections.abc import Sequence
from statistics import fmean

from sentiment_lab.data import names
from sentiment_lab.data.readers.batch import Batch, Options
from sentiment_lab.data.readers.header import looks_like_labels
from sentiment_lab.errors import UserError, suggest

# A run of letters, or two characters of a script that is written without spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|(?<![^\s,.])[^\W\d_]+(?![\w:])")


class Columns:
    """A table's columns, judged on rows taken evenly from the given batches."""

    def __init__(self, batches: Sequence[Batch], source: str, options: Options) -> None:
        self.source, self.options = source, options
        step = max(sum(map(len, batches)) // 500, 1) | 1  # odd: classes often alternate
        self.cells = {
            name: [cell.strip() for batch in batches for cell in batch.strings(name, step)]
            for name in dict.fromkeys(name for batch in batches for name in batch.columns)
        }

    def lookup(self, wanted: str) -> str | None:
        """The column of that name, whatever its case and spacing, or of that number."""
        if wanted in self.cells:
            return wanted
        alike = [name for name in self.cells if names.column_key(name) == names.column_key(wanted)]
        if not alike and wanted.isdecimal() and int(wanted) > 0:
            alike = list(self.cells)[int(wanted) - 1 : int(wanted)]
        return alike[0] if alike else None

    def named(self, wanted: str, key: str) -> str:
        if (found := self.lookup(wanted)) is None:
            nearest = suggest(wanted, self.cells).partition("Choose from")[0]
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
        free = [n for n in free if not names.is_label_name(n) and not self._holds_sentiment(n)]
        length = {name: self._mean_words(name) for name in free}
        varied = [name for name in free if length[name] and not self._is_categorical(name)]
        prose = [name for name in varied if length[name] >= 3]
        called = [name for name in free if names.is_text_name(name)]
        found = (
            [name for name in called if name in varied]
            or [name for name in called if not prose or not any(self.cells[name])]
            or prose
            or varied
            or [name for name in free if length[name] >= 2]
        )
        return [self._only(found, "text")]

    def label(self, wanted: str | None = None, taken: Sequence[str] = ()) -> str:
        if wanted:
            return self.named(wanted, "label_column")
        free = [name for name in self.cells if name not in taken]
        filled = [name for name in free if any(self.cells[name])]
        categorical = [name for name in filled if self._is_categorical(name)]
        varying = [name for name in categorical if len(set(self.cells[name]) - {""}) > 1]
        found = (
            [name for name in filled if names.is_label_name(name)]
            or [name for name in free if names.is_label_name(name)]
            or [name for name in varying if self._holds_sentiment(name)]
            or [name for name in filled if names.may_be_label_name(name)]
            or varying
            or (filled if len(filled) == 1 else [])
        )
        rows = set(zip(*(self.cells[name] for name in found), strict=True))
        if len(found) > 1 and all(len(set(self.cells[name])) == len(rows) for name in found):
            found = [max(found, key=self._mean_words)]  # the same classes as numbers and as words
        return self._only(found, "label")

    def _is_categorical(self, name: str) -> bool:
        return looks_like_labels(self.cells[name])

    def _holds_sentiment(self, name: str) -> bool:
        values = {cell.casefold() for cell in self.cells[name] if cell}
        flags = {"yes", "no", "true", "false"}  # as likely to say "verified purchase"
        return bool(values - flags) and all(names.polarity(cell) is not None for cell in values)

    def _mean_words(self, name: str) -> float:
        return fmean([len(_WORD.findall(cell[:300])) for cell in self.cells[name] if cell] or [0])

    def _only(self, found: list[str], role: str) -> str:
        if len(found) == 1:
            return found[0]
        flag = self.options.flag(f"{role}_column")
        if found:
            best = max(found, key=self._mean_words) if role == "text" else found[0]
            join = f", or join several with {flag}={shlex.quote(f'[{found[0]},{found[1]}]')}"
            raise UserError(
                f"Several columns of {self.source} could be the {role}: {self._listing(found)}. "
                f"Choose one, as in {flag}={shlex.quote(best)}"
                f"{join if role == 'text' and self.options.prefix != '--' else ''}."
            )
        remedy = f"Name it with {flag}=NAME."
        if len(self.cells) == 1:
            remedy = f"If a separator was missed, name it with {self.options.flag('delimiter')}."
        raise UserError(
            f"No column of {self.source} looks like the {role}. "
            f"Its columns are: {self._listing(list(self.cells))}. {remedy}"
        )

    def _listing(self, found: list[str]) -> str:
        examples = [next(filter(None, self.cells[name]), "") for name in found]
        return ", ".join(
            f"{name} ({example[:24]!r})" if len(found) <= 8 else name
            for name, example in zip(found[:50], examples, strict=False)
        )
