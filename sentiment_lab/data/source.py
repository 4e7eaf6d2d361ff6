"""The `dataset.*` settings that say where the rows are and how to read them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.data.collector import Collector, Ints, LabelledRows, Roles
from sentiment_lab.data.partition import SIDES
from sentiment_lab.data.readers import folders
from sentiment_lab.data.readers.batch import Batch, Options, as_text
from sentiment_lab.data.readers.columns import Columns
from sentiment_lab.data.readers.decoding import check_encoding, read_blocks
from sentiment_lab.data.readers.formats import TABLE_READERS, suffix_of
from sentiment_lab.data.readers.tables import check_exists
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError

Name = Literal["rotten_tomatoes", "imdb", "sst5", "tweets", "hotel_zh", "booking_zh", "file"]
Label = str | bool  # YAML and the command line read a bare true as a boolean
_WITHOUT_IT = "To train without this split, set dataset.path to the training file alone."


@dataclass(frozen=True)
class Contents:
    """All that a source holds, before any split is drawn."""

    name: str
    labelled: LabelledRows
    supplied: Ints  # for each labelled row, the split that it came in: TRAIN, VAL or TEST
    schema: InputSchema = field(default_factory=InputSchema)
    unlabelled: Callable[[], list[str]] = list


@dataclass(frozen=True)
class Source:
    """A built-in corpus, or a user's files."""

    name: Name = "file"
    path: str | None = None
    val_path: str | None = None
    test_path: str | None = None
    unlabelled_path: str | None = None

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None

    text_column: str | list[str] | None = None
    label_column: str | None = None
    group_column: str | None = None
    label_map: dict[Label, Label | None] | None = None
    positive_label: Label | None = None

    def __post_init__(self) -> None:
        check_encoding(self._options)
        if not self.path and self.name in ("file", "booking_zh"):
            BUILTINS[self.name].locate()  # says what to set
        for path in filter(None, (self.path, self.val_path, self.test_path, self.unlabelled_path)):
            check_exists(Path(path))
        # A table's lines would bring labels along, and hide the held-out texts among them.
        if (extra := self.unlabelled_path) and (
            Path(extra).is_dir() or suffix_of(Path(extra)) in TABLE_READERS
        ):
            raise UserError(
                f"'{extra}' is not plain text. Set dataset.unlabelled_path to a .txt file with "
                "one text to a line, and nothing else."
            )

    def read(self) -> Contents:
        """Read every file."""
        root = self._root()
        parts = self._parts(root)
        labelled, supplied, roles = self._read(parts, root)
        names = dict(BUILTINS[self.name].class_names)
        return Contents(
            as_text(root.name) if self.name == "file" else self.name,
            labelled,
            supplied,
            InputSchema(roles.text, roles.label, roles.group, self._label_map, names),
            partial(self._unlabelled, parts["train"]),
        )

    @property
    def _label_map(self) -> dict[str, str]:
        return {as_text(old): as_text(new) for old, new in (self.label_map or {}).items()}

    def stamp(self) -> tuple[str, int]:
        """A value that changes with the settings or the files, valid within this process."""
        paths = [path for part in self._parts(self._root()).values() for path in part]
        return repr(self), sum(hash(state) for path in paths for state in folders.file_states(path))

    @property
    def _text_columns(self) -> list[str]:
        return [self.text_column] if isinstance(self.text_column, str) else self.text_column or []

    @property
    def _options(self) -> Options:
        wanted = filter(None, (*self._text_columns, self.label_column, self.group_column))
        return Options(self.encoding, self.delimiter, self.header, self.sheet, tuple(wanted))

    def _root(self) -> Path:
        return Path(self.path).absolute() if self.path else BUILTINS[self.name].locate()

    def _parts(self, root: Path) -> dict[str, list[Path]]:
        given = {"val": self.val_path, "test": self.test_path}
        return folders.find_splits(root) | {
            split: [Path(path).absolute()] for split, path in given.items() if path
        }

    def _read(self, parts: dict[str, list[Path]], root: Path) -> tuple[LabelledRows, Ints, Roles]:
        """All usable rows, the split that each was supplied in, and train's columns."""
        source, collector = BUILTINS[self.name], Collector()
        roles: dict[str, Roles] = {}
        sizes = []
        for split, paths in parts.items():
            base = root if paths[0].is_relative_to(root) else paths[0].parent
            read: Iterable[Batch] = filter(None, folders.read_parts(paths, self._options, base))
            batches = list(filter(None, map(source.adapt, read) if source.adapt else read))
            if not batches:
                raise UserError(f"{paths[0]} holds no rows. Check that it is the right one.")
            columns = Columns(batches, str(paths[0]), self._options)
            try:
                roles[split] = self._choose(columns, paths[0], roles.get("train"))
            except UserError as error:
                raise UserError(f"{error} {_WITHOUT_IT}" if roles else str(error)) from None
            sizes.append(sum(map(len, batches)))
            batches.reverse()
            while batches:
                collector.add(batches.pop(), roles[split])
        examples = collector.finish(
            self._label_map, source.class_names, as_text(self.positive_label)
        )
        supplied = np.repeat([SIDES[split] for split in parts], sizes)[examples.rows.ids]
        for split, paths in parts.items():
            if SIDES[split] not in supplied:
                raise UserError(f"No row of {paths[0]} has a text and a label. {_WITHOUT_IT}")
        return examples, supplied, roles["train"]

    def _unlabelled(self, train: list[Path]) -> list[str]:
        texts = folders.read_unlabelled(train, self._options)
        if self.unlabelled_path:
            for block in read_blocks(Path(self.unlabelled_path), self._options):
                texts += filter(None, map(str.strip, block.decode().split("\n")))
        return texts

    def _choose(self, columns: Columns, path: Path, train: Roles | None) -> Roles:
        """The columns to use. Validation and test follow train where they can."""
        text, label, group = self._text_columns, self.label_column, self.group_column
        if train and all(name in columns.cells for name in (*train.text, train.label)):
            numbered = train.label.isdecimal()  # without a header, their order may differ
            text, label = (text, label) if numbered else (train.text, train.label)
        if group:
            group = columns.lookup(group) if train else columns.named(group, "group_column")
        elif path.is_dir() and {"file", "film"} <= columns.cells.keys():
            group = "film"
        label = label and columns.label(label)
        text = columns.text(text, taken=[name for name in (label, group) if name])
        label = columns.label(label, taken=[*text, group or ""])
        if label in text:
            raise UserError(
                f"The column '{label}' cannot be both text and label. "
                "Change dataset.text_column or dataset.label_column."
            )
        return Roles(text, label, group)
