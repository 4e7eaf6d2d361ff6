"""The `dataset.*` settings that say where the rows are and how to read them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.data.collector import Ints, LabelledRows
from sentiment_lab.data.labels import label_key, name_classes, tidy
from sentiment_lab.data.pooling import Table, pool
from sentiment_lab.data.ratings import ratings_of
from sentiment_lab.data.readers import folders, layout
from sentiment_lab.data.readers.archives import unpacked
from sentiment_lab.data.readers.batch import Batch
from sentiment_lab.data.readers.cells import as_text
from sentiment_lab.data.readers.decoding import check_encoding
from sentiment_lab.data.readers.formats import TABLE_READERS, suffix_of
from sentiment_lab.data.readers.lines import read_lines
from sentiment_lab.data.readers.options import NONE, Options, listed
from sentiment_lab.data.schema import InputSchema
from sentiment_lab.errors import UserError
from sentiment_lab.settings import PathName

Name = Literal[
    "rotten_tomatoes", "imdb", "sst5", "tweets", "hotel_zh", "booking_zh", "goemotions", "file"
]
Label = str | bool  # YAML and the command line read a bare true as a boolean


@dataclass(frozen=True)
class Contents:
    """All that a source holds, before any split is drawn."""

    name: str
    labelled: LabelledRows
    supplied: Ints  # for each labelled row, the split that it came in: TRAIN, VAL or TEST
    schema: InputSchema = field(default_factory=InputSchema)
    unlabelled: Callable[[], list[str]] = list
    ratings: tuple[float, ...] | None = None
    slice_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class Source:
    """A built-in corpus, or a user's files."""

    name: Name = "file"
    path: PathName | list[PathName] | None = None
    val_path: PathName | None = None
    test_path: PathName | None = None
    labels_path: PathName | None = None
    unlabelled_path: PathName | None = None

    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | None = None

    text_column: str | list[str] | None = None
    label_column: str | list[str] | None = None
    group_column: str | None = None
    split_column: str | None = None
    slice_columns: str | list[str] | None = None
    where: dict[str, Label | list[Label | None] | None] | None = None

    label_separator: str | None = None
    multilabel: bool | None = None
    ordered: bool | None = None
    label_map: dict[Label, Label | None] | None = None
    positive_label: Label | None = None
    classes: list[Label] | dict[Label, str | None] | None = None

    def __post_init__(self) -> None:
        check_encoding(self._options)
        self._check_classes()
        if not self.path and self.name in ("file", "booking_zh"):
            BUILTINS[self.name].locate()  # says what to set
        for path in (*listed(self.path), *self._other_paths):
            layout.check_exists(Path(path))
        if self.labels_path and not self._roots[0].is_file():
            raise UserError(
                "dataset.labels_path holds the labels of one file: name it first in dataset.path. "
                "Files called NAME_text.txt and NAME_labels.txt pair up without it."
            )
        # A table's lines would bring labels along, and hide the held-out texts among them.
        if (extra := self.unlabelled_path) and (
            Path(extra).is_dir() or suffix_of(Path(extra)) in (*TABLE_READERS, ".zip")
        ):
            raise UserError(
                f"'{extra}' is not plain text. Set dataset.unlabelled_path to a .txt file with "
                "one text to a line, and nothing else."
            )

    def read(self) -> Contents:
        """Read every file."""
        names = "+".join(as_text(root.name) for root in self._roots)
        name = names if self.name == "file" else self.name
        return self._pool(name, self._tables(), self._unlabelled_in_folders)

    def contents(self, name: str, splits: Mapping[str, Sequence[Batch]]) -> Contents:
        """As `read`, for rows in memory. `splits` holds "train", and may hold "val" and "test"."""
        order = [split for split in ("train", "val", "test") if split in splits]
        called = {split: name if len(order) == 1 else f"{name}[{split}]" for split in order}
        return self._pool(name, [Table(called[s], s, list(splits[s])) for s in order], list)

    def stamp(self) -> tuple[str, int]:
        """A value that changes with the settings or the files, valid within this process."""
        parts = [
            part
            for root in self._roots
            for parts in layout.find_splits(root, self._options, self._given).values()
            for part in parts
        ]
        parts += [*map(Path, self._other_paths)]
        parts += filter(None, map(layout.labels_file, parts.copy()))
        return repr(self), hash(tuple(map(layout.state_of, parts)))

    def _check_classes(self) -> None:
        if self.classes is None:
            if self.label_column == NONE:
                advice = (
                    "dataset.label_column=none says that there are no labels, so name the classes"
                )
                raise UserError(Options().advise(advice, "classes", ["negative", "positive"]))
            return
        keys = set(map(label_key, self._classes))
        if "" in keys or not 2 <= len(keys) == len(self.classes):
            raise UserError(
                "dataset.classes takes two or more names that differ by more than case or spacing, "
                f"and got: {', '.join(map(repr, self.classes)) or 'none'}."
            )

    @property
    def _classes(self) -> dict[str, str | None]:
        """The listed classes, each with its description."""
        given = (
            self.classes if isinstance(self.classes, dict) else dict.fromkeys(self.classes or ())
        )
        return {tidy(as_text(name)): (text or "").strip() or None for name, text in given.items()}

    @property
    def _options(self) -> Options:
        known = [*self._classes, *(self.label_map or ()), *dict(BUILTINS[self.name].class_names)]
        where = {
            name: [as_text(value) for value in (values if isinstance(values, list) else [values])]
            for name, values in (self.where or {}).items()
        }
        return Options(
            encoding=self.encoding,
            delimiter=self.delimiter,
            header=self.header,
            sheet=self.sheet,
            text_column=listed(self.text_column),
            label_column=self.label_column,
            group_column=self.group_column,
            split_column=self.split_column,
            slice_columns=listed(self.slice_columns),
            where=where,
            labelled=True,
            known_labels=frozenset(map(label_key, map(as_text, known)) if self.classes else ()),
            label_separator=self.label_separator,
            multilabel=self.multilabel,
        )

    @property
    def _roots(self) -> list[Path]:
        paths = [Path(path).absolute() for path in listed(self.path) if path]
        return paths or [BUILTINS[self.name].locate()]

    @property
    def _given(self) -> dict[str, Path]:
        """The splits that have a path of their own."""
        paths = {"val": self.val_path, "test": self.test_path}
        return {split: Path(path).absolute() for split, path in paths.items() if path}

    @property
    def _other_paths(self) -> list[str]:
        paths = (self.val_path, self.test_path, self.labels_path, self.unlabelled_path)
        return list(filter(None, paths))

    def _tables(self) -> Iterator[Table]:
        """One at a time, so that each can be let go before the next is read."""
        options, roots, given = self._options, self._roots, self._given
        own = replace(options, labels_path=Path(self.labels_path) if self.labels_path else None)
        starts = (roots[:end] for end in range(len(roots), 1, -1))
        if by_class := next(filter(layout.named_by_class, starts), None):  # tables may follow
            yield self._table(roots[0], "train", by_class, options, roots[0].parent)
            roots = roots[len(by_class) :]
        for path in roots:
            with unpacked(path, options) as root:
                splits = layout.find_splits(root, options, given)
                used = [part for parts in splits.values() for part in parts]
                if len(used) > 1 and self.name == "file":
                    folders.say_passed_over(used[0].parent, [*used, *given.values()])
                for split, parts in splits.items():
                    shown = path / parts[0].relative_to(root)
                    yield self._table(shown, split, parts, own, root)
            own = options
        for split, path in given.items():
            with unpacked(path, options) as root:
                base = next((one for one in self._roots if one in root.parents), root.parent)
                parts = [root if root == path else layout.unwrapped(root)]
                yield replace(self._table(path, split, parts, options, base), replaces=True)

    def _table(
        self, shown: Path, split: str, parts: list[Path], options: Options, root: Path
    ) -> Table:
        batches: Iterable[Batch] = filter(None, folders.read_parts(parts, options, root))
        if adapt := BUILTINS[self.name].adapt:
            batches = filter(None, map(adapt, batches))
        return Table(str(shown), split, list(batches))

    def _pool(self, name: str, tables: Iterable[Table], more: Callable[[], list[str]]) -> Contents:
        label_map = {as_text(old): as_text(new) for old, new in (self.label_map or {}).items()}
        known = dict(BUILTINS[self.name].class_names)
        classes = list(self._classes)
        naming = partial(name_classes, label_map=label_map, known=known, classes=classes)
        labelled, supplied, roles = pool(
            tables, self._options, naming, as_text(self.positive_label), classes
        )
        schema = InputSchema(
            text=roles.text,
            label=roles.label,
            group=roles.group,
            label_map=label_map,
            class_names=known,
            where=roles.where,
            label_separator=self.label_separator,
            multilabel=self.multilabel,
        )
        unlabelled = partial(self._unlabelled, labelled.unlabelled, more)
        labelled = replace(labelled, label_map=label_map, listed=self._classes)
        ratings = ratings_of(labelled, roles.label, self.ordered)
        return Contents(name, labelled, supplied, schema, unlabelled, ratings, tuple(roles.slices))

    def _unlabelled(self, rows: list[str], more: Callable[[], list[str]]) -> list[str]:
        texts = rows + more()
        if self.unlabelled_path:
            for batch in read_lines(Path(self.unlabelled_path), self._options, ""):
                texts += filter(None, batch.texts(["text"]))
        return texts

    def _unlabelled_in_folders(self) -> list[str]:
        texts = []
        for path in self._roots:
            with unpacked(path, self._options) as root:
                train = layout.find_splits(root, self._options, self._given)["train"]
                texts += folders.read_unlabelled(train, self._options)
        return texts
