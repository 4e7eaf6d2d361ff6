"""The rows of a folder: one folder per class, one file per class, or the parts of one table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from sentiment_lab.data import limits, names
from sentiment_lab.data.readers.batch import BATCH_ROWS, Batch, Places
from sentiment_lab.data.readers.decoding import check_encoding, undecodable
from sentiment_lab.data.readers.formats import TABLE_READERS, read_file, suffix_of
from sentiment_lab.data.readers.layout import (
    MOST_CLASS_FILES,
    UNLABELLED,
    class_names,
    data_files,
    entries,
    labels_file,
    named_by_class,
    without_label_files,
)
from sentiment_lab.data.readers.lines import read_lines, with_labels
from sentiment_lab.data.readers.options import Options
from sentiment_lab.terminal import progress, say

_TABLES = (*TABLE_READERS, ".gz")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
_USUAL_TEXT = 2**16  # bytes; asking for more takes longer than reading a small file


def read_parts(paths: list[Path], options: Options, root: Path) -> Iterator[Batch]:
    """The rows of one split. Places are named from `root`."""
    if len(paths) > 1 and named_by_class(paths):
        yield from _read_class_files(paths, options, root)
        return
    for path in paths:
        yield from (_read_folder if path.is_dir() else _read_rows)(path, options, root)


def read_unlabelled(paths: list[Path], options: Options) -> list[str]:
    """The texts in the `unsup` folders beside the class folders."""
    folders = [path / name for path in paths for name in UNLABELLED if (path / name).is_dir()]
    batches = (batch for folder in folders for batch in _read_texts(folder, options, folder.parent))
    return [text for batch in batches for text in batch.texts(["text"]) if text]


def say_passed_over(folder: Path, used: list[Path]) -> None:
    """Name the files of a folder that hold no rows, in case they were meant to."""
    files = without_label_files(Path(entry) for entry in entries(folder) if entry.is_file())
    if unused := [path.name for path in files if path not in used]:
        more = ", ..." if len(unused) > 8 else ""
        say(f"Not read in {folder.name or folder}: {', '.join(unused[:8])}{more}")


def _read_rows(path: Path, options: Options, root: Path) -> Iterator[Batch]:
    """A file's rows, with their labels if those have a file of their own."""
    labels = options.labelled and (options.labels_path or labels_file(path))
    if not labels:
        return read_file(path, options, _source(path, root))
    read = read_file if _is_table(path, options) else read_lines
    return with_labels(read(path, options, _source(path, root)), path, labels, options)


def _read_folder(folder: Path, options: Options, root: Path) -> Iterator[Batch]:
    found = [entry for entry in entries(folder) if Path(entry.name).stem.lower() not in UNLABELLED]
    classes = [Path(entry) for entry in found if entry.is_dir()]
    if classes and all(map(_is_partition, classes)):
        for path in classes:
            yield from _read_partition(path, options, root)
        return
    if len(classes) > 1 or len(classes) == len(found):
        for path in classes:
            yield from _read_class_folder(path, options, root)
        return
    files = [Path(entry) for entry in found if entry.is_file()]
    if len(files) > MOST_CLASS_FILES and suffix_of(files[0]) not in TABLE_READERS:
        yield from _read_texts(folder, options, root)
        return
    files = data_files(files)
    say_passed_over(folder, files)
    if len(files) > 1 and not labels_file(files[0]):
        yield from _read_class_files(files, options, root)
    else:
        for path in files:
            yield from _read_rows(path, options, root)


def _is_partition(folder: Path) -> bool:
    """Whether it is named `COLUMN=VALUE` and holds a part of a table, as Spark and pandas write."""
    return "=" in folder.name[1:] and all(
        _is_partition(path) if path.is_dir() else suffix_of(path) in TABLE_READERS
        for path in map(Path, entries(folder))
    )


def _read_partition(folder: Path, options: Options, root: Path) -> Iterator[Batch]:
    """Its files lack the column that its name gives."""
    name, _, value = map(unquote, folder.name.partition("="))
    for path in map(Path, entries(folder)):
        for batch in (_read_partition if path.is_dir() else _read_rows)(path, options, root):
            batch.columns.setdefault(name, [None if value == _NO_VALUE else value] * len(batch))
            yield batch


def _read_class_folder(folder: Path, options: Options, root: Path) -> Iterator[Batch]:
    # In IMDB's layout, line N of urls_pos.txt names the film of pos/N_RATING.txt.
    urls = folder.with_name(f"urls_{folder.name}.txt")
    lines = urls.read_text("latin-1").split("\n") if urls.is_file() else []
    films = {str(number): url.strip() for number, url in enumerate(lines)}
    for batch in _read_texts(folder, options, root):
        if not any(map(names.is_label_name, batch.columns)):
            batch.columns["label"] = [folder.name] * len(batch)
        if films:
            parts = [str(name).removesuffix(".txt").partition("_") for name in batch.places.rows]
            batch.columns["film"] = [films.get(number) for number, _, _ in parts]
            batch.columns["rating"] = [rating for _, _, rating in parts]
        yield batch


def _read_texts(folder: Path, options: Options, root: Path) -> Iterator[Batch]:
    """One text per file, or per row of a table, at any depth."""
    check_encoding(options)
    found = entries(folder)
    files = [entry for entry in found if entry.is_file()]
    if tables := {entry.path for entry in files if entry.name.lower().endswith(_TABLES)}:
        files = [entry for entry in files if entry.path not in tables]
        for path in map(Path, sorted(tables)):
            yield from read_file(path, options, _source(path, root))
    prefix = f"{_source(folder, root)}/"
    with progress(total=len(files), desc=f"Reading {prefix}", unit=" files") as bar:
        for start in range(0, len(files), BATCH_ROWS // 8):
            some = files[start : start + BATCH_ROWS // 8]
            texts = [_read_text(entry.path, options) for entry in some]
            called = [entry.name for entry in some]
            yield Batch(
                {"file": [prefix + name for name in called], "text": texts}, Places(prefix, called)
            )
            bar.update(len(some))
    for entry in found:
        if entry.is_dir(follow_symlinks=False):
            yield from _read_texts(Path(entry), options, root)


def _read_text(path: str, options: Options) -> str:
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path for each would slow it)
        data = file.read(_USUAL_TEXT)
        if len(data) == _USUAL_TEXT:
            data += file.read(limits.MAX_ROW)
    if len(data) > limits.MAX_ROW:
        raise limits.too_long(path)
    try:
        text = data.decode(options.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise undecodable(error, path, options) from None
    return text.replace("\r\n", "\n") if "\r" in text else text


def _read_class_files(files: list[Path], options: Options, root: Path) -> Iterator[Batch]:
    """Each file's name is the label of its rows, unless they have a label column."""
    for path, label in zip(files, class_names(files), strict=True):
        is_table = _is_table(path, options)
        for batch in (read_file if is_table else read_lines)(path, options, _source(path, root)):
            if not is_table:
                batch = batch.take([row for row, text in enumerate(batch.texts(["text"])) if text])
            has_labels = any(map(names.is_label_name, batch.columns))
            is_class = not is_table or names.polarity(label) is not None
            column = "label" if is_class and not has_labels else "file"
            yield replace(batch, columns={column: [label] * len(batch), **batch.columns})


def _is_table(path: Path, options: Options) -> bool:
    return bool(options.delimiter) or suffix_of(path) in TABLE_READERS


def _source(path: Path, root: Path) -> str:
    return path.relative_to(root).as_posix() if root in path.parents else path.name
