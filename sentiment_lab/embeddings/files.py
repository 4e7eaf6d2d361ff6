"""Reading the rows that a vocabulary needs from a file of word vectors."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sentiment_lab.cache import Arrays, cached, digest_file, digest_texts
from sentiment_lab.errors import UserError
from sentiment_lab.terminal import progress
from sentiment_lab.unicode import fold_case, nfkc

Format = Literal["auto", "text", "binary", "gensim"]
Entries = Iterator[tuple[str, Any]]  # a word, and its numbers as an array or as unparsed bytes

_LONGEST_LINE = 1 << 20


def read_vectors(path: Path, words: Sequence[str], format: Format = "auto") -> Arrays:
    """`found`, the positions of the words that the file has, and `vectors`, one row for each."""
    # gensim keeps a large model's arrays in files beside it.
    sources = sorted(path.parent.glob(f"{path.name}*")) if format == "gensim" else [path]
    key = [[digest_file(file) for file in sources if file.is_file()], format, digest_texts(words)]
    try:
        return cached("vectors", key, lambda: _select(path, _entries(path, format), words))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(
            f"'{path}' is cut short or damaged ({error}). Download it again."
        ) from error


def _select(path: Path, entries: Entries, words: Sequence[str]) -> Arrays:
    """A word takes its own vector, else that of its first (most frequent) other spelling."""
    wanted = {word: position for position, word in enumerate(words)}
    exact: dict[int, Any] = {}
    folded: dict[int, Any] = {}
    dim = 0
    for word, numbers in progress(entries, desc=f"Reading {path.name}", unit=" words"):
        dim = dim or len(_parse(path, word, numbers))
        if word in wanted:
            exact.setdefault(wanted[word], numbers)
        elif (other := _other_spelling(word, wanted)) is not None:
            # In lower case it is the word itself: "straße" for the token "strasse".
            (exact if word.islower() and word == nfkc(word) else folded).setdefault(other, numbers)
    if not dim:
        raise UserError(f"'{path}' holds no vectors. Set embedding.path to a file of word vectors.")
    rows = dict(sorted((folded | exact).items()))
    vectors = [_parse(path, words[position], numbers) for position, numbers in rows.items()]
    return {
        "found": np.array(list(rows), np.int64),
        "vectors": np.array(vectors, np.float32).reshape(-1, dim),
    }


def _other_spelling(word: str, wanted: dict[str, int]) -> int | None:
    """The position of the token that a tokenizer, with `fold_case` or without, makes of a word."""
    normal = nfkc(word)
    return wanted.get(normal.lower(), wanted.get(fold_case(normal)))


def _parse(path: Path, word: str, numbers: Any) -> Any:
    try:
        return np.asarray_chkfinite(
            numbers.split() if isinstance(numbers, bytes) else numbers, np.float32
        )
    except ValueError as error:
        raise UserError(
            f"In '{path}', the vector of '{word}' is not all finite numbers. Mend or remove it."
        ) from error


def _entries(path: Path, format: Format) -> Entries:
    if format == "gensim":
        yield from _gensim_entries(path)
        return
    opened: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opened(path, "rb") as raw:
        file = BufferedReader(raw, _LONGEST_LINE)
        first = file.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
        if first.startswith(b"\x80"):
            raise UserError(
                f"'{path}' is a pickle, as gensim's own files are, and loading one can run code. "
                "If you trust it, add embedding.format=gensim."
            )
        if b"\r" in first.rstrip():
            raise UserError(f"The lines of '{path}' end in a bare CR. Save it with LF or CRLF.")
        fields = first.split()
        if not (len(fields) == 2 and all(map(bytes.isdigit, fields))):
            yield from _text_entries(path, enumerate(chain([first], file), 1), None, None)
            return
        count, dim = map(int, fields)
        if format == "auto":
            format = (
                "text"
                if _dimensions(file.peek().lstrip().partition(b"\n")[0]) >= dim - 1 > 0
                else "binary"
            )
        if format == "text":
            yield from _text_entries(path, enumerate(file, 2), count, dim)
        else:
            yield from _binary_entries(path, file, count, dim)


def _dimensions(line: bytes) -> int:
    """How many numbers a line ends with."""
    fields = line.split()[1:]
    for counted, field in enumerate(reversed(fields)):
        try:
            float(field)
        except ValueError:
            return counted
    return len(fields)


def _text_entries(
    path: Path, lines: Iterator[tuple[int, bytes]], count: int | None, dim: int | None
) -> Entries:
    seen = number = 0
    for number, line in lines:
        if not (line := line.rstrip().replace(b"\t", b" ")):
            continue
        dim = dim or _dimensions(line)
        # Counted from the right, because a word may itself hold spaces.
        spaces = line.count(b" ")
        word = line.partition(b" ")[0] if spaces == dim else line.rsplit(None, dim)[0]
        if spaces < dim or not dim or (spaces > dim and len(line.split()) < dim):
            raise UserError(
                f"Line {number} of '{path}' has {_dimensions(line)} numbers, not "
                f"{dim or 'a vector'}. The file is cut short, or is not in the format of GloVe, "
                "word2vec or fastText's .vec."
            )
        seen += 1
        yield word.decode(errors="replace"), line[len(word) :]
    if count is not None and seen < count:
        raise UserError(
            f"'{path}' promises {count:,} words and ends at line {number}, after {seen:,}. "
            "Download it again."
        )


def _binary_entries(path: Path, file: BufferedReader, count: int, dim: int) -> Entries:
    buffer, start = b"", 0
    for seen in range(count):
        while (space := buffer.find(b" ", start)) < 0 or len(buffer) < space + 1 + 4 * dim:
            if not (more := file.read(_LONGEST_LINE)):
                raise UserError(
                    f"'{path}' promises {count:,} words and ends after {seen:,}. Download it again."
                )
            buffer, start = buffer[start:] + more, 0
        word, start = buffer[start:space].lstrip(b"\n"), space + 1 + 4 * dim
        yield word.decode(errors="replace"), np.frombuffer(buffer[space + 1 : start], "<f4")


def _gensim_entries(path: Path) -> Entries:
    from gensim.utils import SaveLoad

    try:
        saved = SaveLoad.load(str(path))
        vectors = getattr(saved, "wv", saved)  # a whole model, or its KeyedVectors
        return zip(vectors.index_to_key, vectors.vectors, strict=True)
    except Exception as error:  # unpickling can raise anything
        raise UserError(
            f"'{path}' is not a Word2Vec model or KeyedVectors saved by gensim 4 ({error}). "
            "For other formats, leave embedding.format out."
        ) from error
