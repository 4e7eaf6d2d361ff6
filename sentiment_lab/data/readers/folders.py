"""Folders: one of splits, one folder per class, or one file per class."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sentiment_lab.data import limits, names
from sentiment_lab.data.readers.batch import BATCH_ROWS, Batch, Options, Places
from sentiment_lab.data.readers.decoding import check_encoding, decode, inner_name
from sentiment_lab.data.readers.delimited import read_lines
from sentiment_lab.data.readers.formats import TABLE_READERS, read_file, suffix_of
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import progress

_SPLIT_WORDS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "development"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_TABLES = (*TABLE_READERS, ".gz")
UNLABELLED = ("unsup", "unsupervised", "unlabelled", "unlabeled")
_NOT_DATA = re.compile(
    r"\.|~\$|__MACOSX$|__pycache__$|urls_\w+\.txt$|(thumbs\.db|desktop\.ini|_SUCCESS)$"
    r"|(.*\.)?(readme|licen[cs]e)(\..*)?$|dataset_(info|infos|dict)\.json$"
    r"|.*\.(feat|vocab|py|ipynb|png|jpe?g|gif|pdf|docx?|zip|bak|crc)$",
    re.IGNORECASE,
)


def entries(folder: Path | str) -> list[os.DirEntry[str]]:
    """What a folder holds by name, without what systems and authors leave beside their data."""
    with os.scandir(folder) as found:
        kept = [entry for entry in found if not _NOT_DATA.match(entry.name)]
    return sorted(kept, key=lambda entry: entry.name)


def find_splits(path: Path) -> dict[str, list[Path]]:
    """The files or folders of each split. Anything but a folder of splits is all train."""
    splits: dict[str, list[Path]] = {}
    found = entries(path) if path.is_dir() else []
    for entry in found if len(found) < 5_000 else []:  # more files than that are texts
        named = {_SPLIT_WORDS[word] for word in _letters(entry.name) if word in _SPLIT_WORDS}
        if len(named) == 1:
            splits.setdefault(named.pop(), []).append(Path(entry))
    if "train" not in splits:
        if len(found) == 1 and found[0].is_dir():  # as an archive wraps its contents
            return find_splits(Path(found[0]))
        return {"train": [path]}
    for split, parts in splits.items():
        shards = len({re.sub(r"\d+|-[0-9a-f]{16}", "", part.name) for part in parts}) == 1
        if not shards and not _named_by_class(parts):
            raise UserError(
                f"{path} has several candidates for {split}: "
                f"{', '.join(part.name for part in parts[:8])}. Name the files to use with "
                "dataset.path, dataset.val_path and dataset.test_path."
            )
    return {split: splits[split] for split in ("train", "val", "test") if split in splits}


def read_parts(paths: list[Path], options: Options, root: Path) -> Iterator[Batch]:
    """The rows of one split. Places are named from `root`."""
    if len(paths) > 1 and _named_by_class(paths):
        yield from _read_class_files(paths, options, root)
        return
    for path in paths:
        if path.is_dir():
            yield from _read_folder(path, options, root)
        else:
            yield from read_file(path, options, _source(path, root))


def read_unlabelled(paths: list[Path], options: Options) -> list[str]:
    """The texts in the `unsup` folders beside the class folders."""
    folders = [path / name for path in paths for name in UNLABELLED if (path / name).is_dir()]
    batches = (batch for folder in folders for batch in _read_texts(folder, options, folder.parent))
    return [text for batch in batches for text in batch.texts(["text"]) if text]


def file_states(path: Path | str) -> Iterator[tuple[str, int, int]]:
    """The name, size and time of change of each file that reading `path` may open."""
    if not Path(path).is_dir():
        state = Path(path).stat()
        yield str(path), state.st_size, state.st_mtime_ns
        return
    with os.scandir(path) as found:
        for entry in found:
            if entry.is_file():
                state = entry.stat()
                yield entry.path, state.st_size, state.st_mtime_ns
            elif entry.is_dir() and entry.name not in UNLABELLED and entry.name[0] != ".":
                yield from file_states(entry.path)


def _read_folder(folder: Path, options: Options, root: Path) -> Iterator[Batch]:
    found = [entry for entry in entries(folder) if Path(entry.name).stem.lower() not in UNLABELLED]
    classes = [Path(entry) for entry in found if entry.is_dir()]
    if len(classes) > 1 or len(classes) == len(found):
        for path in classes:
            yield from _read_class_folder(path, options, root)
        return
    files = [Path(entry) for entry in found if entry.is_file()]
    if len(files) == 1:
        yield from read_file(files[0], options, _source(files[0], root))
    elif len(files) > 100 and suffix_of(files[0]) not in TABLE_READERS:
        yield from _read_texts(folder, options, root)  # too many to be classes
    else:
        yield from _read_class_files(files, options, root)


def _read_class_folder(folder: Path, options: Options, root: Path) -> Iterator[Batch]:
    # In IMDB's layout, line N of urls_pos.txt names the film of pos/N_*.txt.
    urls = folder.with_name(f"urls_{folder.name}.txt")
    lines = urls.read_text("latin-1").split("\n") if urls.is_file() else []
    films = {str(number): url.strip() for number, url in enumerate(lines)}
    for batch in _read_texts(folder, options, root):
        if not any(map(names.is_label_name, batch.columns)):
            batch.columns["label"] = [folder.name] * len(batch)
        if films:
            numbers = (str(name).partition("_")[0] for name in batch.places.rows)
            batch.columns["film"] = [films.get(number) for number in numbers]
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
    # Twice as fast as `open`, which tells on 50,000 small files.
    file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(file, 2**16)
        while len(data) >= 2**16 and (more := os.read(file, limits.MAX_ROW)):
            data += more
            if len(data) > limits.MAX_ROW:
                raise limits.too_long(path)
    finally:
        os.close(file)
    return decode(data, path, options)


def _read_class_files(files: list[Path], options: Options, root: Path) -> Iterator[Batch]:
    """Each file's name is the label of its rows, unless they have a label column."""
    for path, label in zip(files, _class_names(files), strict=True):
        is_table = options.delimiter or suffix_of(path) in TABLE_READERS
        for batch in (read_file if is_table else read_lines)(path, options, _source(path, root)):
            if not is_table:
                batch = _without_blank_lines(batch)
            has_labels = any(map(names.is_label_name, batch.columns))
            is_class = not is_table or names.polarity(label) is not None
            column = "label" if is_class and not has_labels else "file"
            yield replace(batch, columns={column: [label] * len(batch), **batch.columns})


def _without_blank_lines(batch: Batch) -> Batch:
    rows = zip(batch.places.rows, batch.values("text"), strict=True)
    filled = {int(line): text for line, text in rows if text.strip()}
    return Batch({"text": list(filled.values())}, Places(batch.places.prefix, list(filled)))


def _class_names(files: list[Path]) -> list[str]:
    """What tells the files apart: `pos` in pos.txt, train_pos.txt and rt-polarity.pos."""
    inner = [inner_name(path) for path in files]
    one_stem = len({name.stem for name in inner}) == 1
    parts = [re.split(r"([-_. ]+)", name.suffix[1:] if one_stem else name.stem) for name in inner]
    for end in (0, -1):
        while all(len(part) > 2 and part[end] == parts[0][end] for part in parts):
            parts = [part[2:] if end == 0 else part[:-2] for part in parts]
    return ["".join(part) for part in parts]


def _named_by_class(files: list[Path]) -> bool:
    return all(path.is_file() for path in files) and all(
        names.polarity(name) is not None for name in _class_names(files)
    )


def _letters(name: str) -> list[str]:
    return [word.rstrip("0123456789") for word in names.words(name)]


def _source(path: Path, root: Path) -> str:
    return path.name if path == root else path.relative_to(root).as_posix()
