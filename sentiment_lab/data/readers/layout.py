"""Which entries of a folder are data, and which split, class or labels their names stand for."""

import os
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

from sentiment_lab.data import names
from sentiment_lab.data.readers.decoding import BLOCK, inner_name
from sentiment_lab.data.readers.formats import TABLE_READERS, suffix_of
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError, suggest

UNLABELLED = ("unsup", "unsupervised", "unlabelled", "unlabeled")
MOST_CLASS_FILES = 100  # more files than that are texts
_NOT_DATA = re.compile(
    r"\.|~\$|__MACOSX$|__pycache__$|urls_\w+\.txt$|(thumbs\.db|desktop\.ini)$"
    r"|_(SUCCESS|(common_)?metadata|(started|committed)_\d+)$"
    r"|(.*\.)?(readme|licen[cs]e)(\..*)?$|dataset_(info|infos|dict)\.json$"
    r"|.*\.(feat|vocab|py|ipynb|png|jpe?g|gif|pdf|docx?|zip|bak|crc|cff|bib)$",
    re.IGNORECASE,
)
# Neither a class nor a table, though one text among many may be called so.
_ABOUT_DATA = re.compile(
    r"(about|authors|changelog|changes|citation|contributing|copying|credits|info|manifest|mapping"
    r"|metadata|notes|notice|requirements|stopwords|vocab)(\..*)?$|.*\.(md|rst|html?|ya?ml|toml|sh)$",
    re.IGNORECASE,
)
_TEXTS = re.compile(r"(?<![a-z])(text|sentence|review|tweet)s?(?![a-z])", re.IGNORECASE)


def entries(folder: Path | str) -> list[os.DirEntry[str]]:
    """What a folder holds by name, without what systems and authors leave beside their data."""
    with os.scandir(folder) as found:
        kept = [entry for entry in found if not _NOT_DATA.match(entry.name)]
    return sorted(kept, key=lambda entry: entry.name)


def check_exists(path: Path) -> None:
    """Refuse a missing path, and name the nearest one that is there."""
    if not path.exists():
        nearby = [entry.name for entry in entries(path.parent)] if path.parent.is_dir() else []
        raise UserError(
            f"There is no file or folder '{path}'. {suggest(path.name, nearby)}".strip()
        )


def unwrapped(path: Path) -> Path:
    """The folder inside any that hold nothing else, as archives wrap their contents."""
    found = entries(path) if path.is_dir() else []
    return unwrapped(Path(found[0])) if len(found) == 1 and found[0].is_dir() else path


def find_splits(
    path: Path, options: Options, given: Collection[str] = (), to_train: bool = True
) -> dict[str, list[Path]]:
    """The files or folders of each split but the `given` ones. Without splits, all is train.

    If the rows are `to_train` on, a test file is set apart though no other is called train.
    """
    path = unwrapped(path)
    found = entries(path) if path.is_dir() else []
    splits: dict[str, list[Path]] = {}
    others: list[Path] = []
    for entry in without_label_files(map(Path, found)) if len(found) < 5_000 else []:
        words = (word.rstrip("0123456789") for word in names.words(entry.name))
        named = {names.SPLIT_NAMES[word] for word in words if word in names.SPLIT_NAMES}
        (splits.setdefault(named.pop(), []) if len(named) == 1 else others).append(entry)
    if "train" not in splits and not (splits and to_train and _is_one_table(others)):
        return {"train": [path]}
    kept: dict[str, list[Path]] = {
        split: splits[split] for split in ("train", "val", "test") if split in splits.keys() - given
    }
    for split, parts in kept.items():
        _check_one_table(parts, split, options)
    return kept if "train" in kept else {"train": data_files(others), **kept}


def _is_one_table(paths: list[Path]) -> bool:
    """Whether these can be the training rows beside a file that is named for another split."""
    if not paths or len(paths) > MOST_CLASS_FILES or not all(path.is_file() for path in paths):
        return False
    files = data_files(paths)
    if len(files) == 1:
        return not named_by_class(files)
    return all(suffix_of(path) in TABLE_READERS for path in files)


def _check_one_table(parts: list[Path], split: str, options: Options) -> None:
    shards = len({re.sub(r"\d+|-[0-9a-f]{16}", "", part.name) for part in parts}) == 1
    if not shards and not named_by_class(parts):
        key = "path" if split == "train" else f"{split}_path"
        best = str(min(parts, key=lambda part: len(part.name)))
        remedy = options.advise("Name one, as in", "input" if options.prefix == "--" else key, best)
        if any(folder.suffix.lower() == ".zip" for folder in parts[0].parents):
            remedy = "Unpack the archive, and name one."
        raise UserError(
            f"{parts[0].parent} has several candidates for {split}: "
            f"{', '.join(part.name for part in parts[:8])}. {remedy}"
        )


def labels_file(path: Path) -> Path | None:
    """`train_labels.txt` for `train_text.txt`, if it is there."""
    if suffix_of(path) not in TABLE_READERS and _TEXTS.search(path.name):
        for word in ("labels", "label", "Labels", "Label"):
            if (labels := path.with_name(_TEXTS.sub(word, path.name))).is_file():
                return labels
    return None


def without_label_files(paths: Iterable[Path]) -> list[Path]:
    """The paths but those that hold the labels of another."""
    paths = list(paths)
    paired = [labels for labels in map(labels_file, paths) if labels]
    return [path for path in paths if not any(map(path.samefile, paired))]


def data_files(files: list[Path]) -> list[Path]:
    """Those of a folder's files that hold rows, and not something about them."""
    files = [path for path in files if not _ABOUT_DATA.match(path.name)] or files
    if paired := [path for path in files if labels_file(path)]:
        return paired

    def are_alike(one: Path, other: Path) -> bool:
        suffixes = {suffix_of(one), suffix_of(other)}
        same_stem = inner_name(one).stem == inner_name(other).stem
        return len(suffixes) == 1 or same_stem or suffixes <= TABLE_READERS.keys()

    kept = [
        path
        for path in files
        if named_by_class([path]) or any(are_alike(path, other) for other in files if other != path)
    ]
    tables = [path for path in files if suffix_of(path) in TABLE_READERS]
    return kept if len(kept) > 1 else tables or files


def class_names(files: list[Path]) -> list[str]:
    """What tells the files apart: `pos` in pos.txt, train_pos.txt and rt-polarity.pos."""
    inner = [inner_name(path) for path in files]
    if len(inner) == 1:
        return [inner[0].stem]
    one_stem = len({name.stem for name in inner}) == 1
    parts = [re.split(r"([-_. ]+)", name.suffix[1:] if one_stem else name.stem) for name in inner]
    for end in (0, -1):
        while all(len(part) > 2 and part[end] == parts[0][end] for part in parts):
            parts = [part[2:] if end == 0 else part[:-2] for part in parts]
    return ["".join(part) for part in parts]


def named_by_class(files: list[Path]) -> bool:
    """Whether these are files with names such as `pos` and `neg`."""
    return all(path.is_file() for path in files) and all(
        names.polarity(name) is not None for name in class_names(files)
    )


def state_of(path: Path) -> int:
    """A number that changes with the files that reading `path` may open, within this process."""
    files = list(_files_in(path)) if path.is_dir() else [str(path)]
    # An edit may keep the size and the time of modification. It cannot keep the contents, nor,
    # except on Windows, the time of change, which has to do for very many files.
    checksums = map(_checksum, files if len(files) <= MOST_CLASS_FILES else [])
    states = ((one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in map(os.stat, files))
    return hash((*files, *states, *checksums))


def _files_in(folder: Path | str) -> Iterator[str]:
    with os.scandir(folder) as found:
        for entry in found:
            if entry.is_file():
                yield entry.path
            elif entry.is_dir() and entry.name not in UNLABELLED and entry.name[0] != ".":
                yield from _files_in(entry.path)


def _checksum(path: str) -> int:
    checksum = 0
    if Path(path).is_file():  # a pipe can be read only once
        with Path(path).open("rb") as file:
            for block in iter(partial(file.read, BLOCK), b""):
                checksum = zlib.crc32(block, checksum)
    return checksum
