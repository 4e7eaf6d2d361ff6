"""Telling which texts are copies or near-copies of each other.

Two texts are if their bare forms are equal, or if one's stem is the other's, whole or cut off.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import blake2b
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.wording import MIN_LETTERS, bare_and_stems, clipped_bodies, openings

Ints = NDArray[np.int64]
Item = TypeVar("Item")

_TELLING_LETTERS = 80  # a start this long is no chance, however much was cut off after it
# A stem is a template, and ties nothing, if it goes on in more ways than this,
_MAX_ENDINGS = 8
# or if, with other numbers and signatures, it makes up more than this share of the texts.
_MAX_SHARE = 0.1
_QUOTED = 14  # characters, mentions included, by which a short text can be told from chance

_TRACED_LETTERS = 256  # how far into a stored text a cut can be recognised
_STEP = 8  # letters to a trace
_STEM = b"stem"  # sets the hash of a stem apart from that of a bare text with the same letters
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_TEXTS_AT_ONCE = 4096


def copy_keys(texts: Sequence[str]) -> Ints:
    """A number per text, equal for copies and near-copies. Comparable only within one call."""
    keys = _in_blocks(_opening_hashes, texts)
    # Few texts open as another does, and only those need a closer look.
    firsts = first_equal(keys)
    rows = np.flatnonzero(np.bincount(firsts)[firsts] > 1)
    alike = [texts[row] for row in rows.tolist()]
    distinct = list(dict.fromkeys(alike))
    forms, stems = bare_and_stems(distinct)
    stem_of = dict(zip(forms, stems, strict=True))
    roots = _roots(list(stem_of.values()), len(texts) - len(alike) + len(stem_of))
    # The space keeps a root apart from a template's bare text with the same letters.
    ties = (b" " + roots[stem_of[form]] if stem_of[form] in roots else form for form in forms)
    key_of = dict(zip(distinct, _hashes(ties).tolist(), strict=True))
    keys[rows] = [key_of[text] for text in alike]
    return _with_short_copies(keys, texts)


def text_hashes(texts: Sequence[str]) -> Ints:
    """What `has_copy_among` needs to know these texts again, in any process and release.

    The hashes are a set: those of several calls can be `joined`.
    """
    stems: dict[bytes, bytes] = {}
    for block in _blocks(texts):
        stems.update(zip(*bare_and_stems(block), strict=True))
    roots = _roots(list(stems.values()), len(stems))
    hashes = [
        _hashes([form for form, stem in stems.items() if stem not in roots]),
        _hashes(roots, _STEM),
        _in_blocks(_opening_hashes, texts),
        _in_blocks(_traces_of_cuts, list(roots)),
    ]
    return joined(hashes)


def joined(hashes: Sequence[Ints]) -> Ints:
    """The union of sets of hashes, sorted. `np.unique` is many times slower."""
    ordered = np.sort(np.concatenate(hashes))
    return np.delete(ordered, np.flatnonzero(ordered[1:] == ordered[:-1]))


def has_copy_among(texts: Sequence[str], hashes: Ints) -> NDArray[np.bool_]:
    """For each text, whether it or a near-copy is among those that `text_hashes` was given."""
    if (hashes[1:] < hashes[:-1]).any():
        hashes = np.sort(hashes)
    found = np.zeros(len(texts), bool)
    opens_alike = _any_between(hashes, _in_blocks(_opening_hashes, texts))
    for rows in _blocks(np.flatnonzero(opens_alike).tolist()):
        alike = [texts[row] for row in rows]
        forms, stems = bare_and_stems(alike)
        same = _any_between(hashes, _hashes(forms)) | _any_between(hashes, _hashes(stems, _STEM))
        found[rows] = [
            is_same or _continues_any(hashes, stem) or _is_cut_from_any(hashes, stem, text)
            for is_same, stem, text in zip(same, stems, alike, strict=True)
        ]
    return found


def exact_keys(texts: Sequence[str]) -> Ints:
    """A number per text, equal only for the very same text. Comparable only within one process."""
    return np.fromiter(map(hash, texts), np.int64, len(texts))


def first_equal(keys: Ints) -> Ints:
    """For each row, the first row with the same key."""
    if not len(keys):
        return keys
    order = np.argsort(keys)
    ordered = keys[order]
    is_new = np.append(True, ordered[1:] != ordered[:-1])
    firsts = np.empty_like(order)
    firsts[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[np.cumsum(is_new) - 1]
    return firsts


def occurs_in(keys: Ints, others: Ints) -> NDArray[np.bool_]:
    """`np.isin` for hashes, at a fraction of its time."""
    return _any_between(np.sort(others), keys)


def _with_short_copies(keys: Ints, texts: Sequence[str]) -> Ints:
    """Tie a short text that was cut or signed to its original, if it quotes one word for word."""
    bodies = {at: each for at, each in clipped_bodies(texts).items() if len(each[0]) >= _QUOTED}
    if not bodies:
        return keys
    heads = {body[:_QUOTED] for body, _ in bodies.values()}
    rows = (at for at, text in enumerate(texts) if text[:_QUOTED] in heads and at not in bodies)
    key_of = {texts[at]: keys[at] for at in rows}
    ordered, ties = sorted(key_of), {}
    for at, (body, is_cut) in bodies.items():
        first = bisect_left(ordered, body)
        following = ordered[first : first + _MAX_ENDINGS + 1]
        sources = [t for t in following if t == body or (is_cut and t.startswith(body))]
        if len({key_of[each] for each in sources}) == 1 and len(sources) <= _MAX_ENDINGS:
            ties[keys[at]] = key_of[sources[0]]
    return _merged(keys, ties)


def _merged(keys: Ints, ties: dict[int, int]) -> Ints:
    """With each key in `ties` replaced by the one that it is tied to."""
    moved = np.flatnonzero(occurs_in(keys, np.array(list(ties), np.int64)))
    keys[moved] = [ties[key] for key in keys[moved]]
    return keys


def _roots(all_stems: list[bytes], texts: int) -> dict[bytes, bytes]:
    """For each stem that is no template, the shortest of those that it is tied to."""
    counts = Counter(filter(None, all_stems))
    ordered = sorted(counts)  # so that whatever continues a stem follows it directly
    parents: dict[bytes, bytes] = {}
    path: list[bytes] = []
    for stem in ordered:
        while path and not stem.startswith(path[-1]):
            path.pop()
        if path:
            parents[stem] = path[-1]
        path.append(stem)
    endings: dict[bytes, int] = {}
    for stem, parent in reversed(parents.items()):
        endings[parent] = endings.get(parent, 0) + endings.get(stem, 1)
    most = max(_MAX_SHARE * texts, 2)
    roots: dict[bytes, bytes] = {}
    for stem in ordered:
        if counts[stem] <= most and endings.get(stem, 1) <= _MAX_ENDINGS:
            parent = parents.get(stem, b"")
            is_tied = parent in roots and len(parent) >= _shortest_cut(stem)
            roots[stem] = roots[parent] if is_tied else stem
    return roots


def _shortest_cut(stem: bytes) -> int:
    """How much of a stem a cut-off copy must keep."""
    return max(min(len(stem) * 2 // 5, _TELLING_LETTERS), MIN_LETTERS)


def _continues_any(hashes: Ints, stem: bytes) -> bool:
    """Whether a stored stem is this one, cut off."""

    def digests() -> Iterator[bytes]:
        running = blake2b(stem[: _shortest_cut(stem) - 1], digest_size=8, person=_STEM)
        for end in range(_shortest_cut(stem), len(stem)):
            running.update(stem[end - 1 : end])
            yield running.digest()

    return bool(_any_between(hashes, _as_ints(digests())).any())


def _is_cut_from_any(hashes: Ints, stem: bytes, text: str) -> bool:
    # Past the traces, only an ellipsis tells a cut-off text from one that ends in other words.
    if not stem or (len(stem) > _TRACED_LETTERS and not text.rstrip().endswith(("…", "..."))):
        return False
    step, last = divmod(min(len(stem), _TRACED_LETTERS) - 1, _STEP)
    lost_bits = 4 * (_STEP - 1 - last)
    return bool(_any_between(hashes, _traces([stem])[:, step], (1 << lost_bits) - 1)[0])


def _traces_of_cuts(block: Sequence[bytes]) -> Ints:
    """The traces of those places where a copy of each stem may be cut off."""
    shortest = np.array(list(map(_shortest_cut, block)))[:, None]
    lengths = np.array(list(map(len, block)))[:, None]
    traces = _traces(block)
    starts = np.arange(traces.shape[1]) * _STEP
    return traces[(shortest <= starts + _STEP) & (starts < lengths)]


def _traces(block: Sequence[bytes]) -> Ints:
    """For every eight letters of each stem: a hash of all before them, then four bits of each.

    A stem that was cut off among those eight has the same trace, but for the bits that it lost.
    """
    letters = _as_rows(block, min(max(map(len, block)), _TRACED_LETTERS))
    ahead = ((letters[:, ::2] << 4) | (letters[:, 1::2] & 15)).view(">u4")
    return ((_running_hashes(letters)[:, :-1] << 32) | ahead).view(np.int64)


def _opening_hashes(texts: Sequence[str]) -> Ints:
    return _running_hashes(_as_rows(openings(texts), MIN_LETTERS))[:, -1].view(np.int64)


def _hashes(forms: Iterable[bytes], kind: bytes = b"") -> Ints:
    return _as_ints([blake2b(form, digest_size=8, person=kind).digest() for form in forms])


def _as_rows(forms: Sequence[bytes], width: int) -> NDArray[np.uint8]:
    """The first `width` bytes of each, with zeros up to a whole number of steps."""
    padded = width + -width % _STEP
    return np.array(forms, f"S{padded}").view(np.uint8).reshape(len(forms), padded)


def _running_hashes(letters: NDArray[np.uint8]) -> NDArray[np.uint64]:
    """A hash of each row's first 0, 8, 16, ... letters."""
    hashes = [np.zeros(len(letters), np.uint64)]
    for eight in letters.view("<u8").T:
        mixed = (hashes[-1] ^ eight) * _SCRAMBLE
        mixed = (mixed ^ (mixed >> 32)) * _SCRAMBLE
        hashes.append(mixed ^ (mixed >> 32))
    return np.stack(hashes, axis=1)


def _in_blocks(work: Callable[[Sequence[Item]], Ints], items: Sequence[Item]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *map(work, _blocks(items))])


def _blocks(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + _TEXTS_AT_ONCE] for start in range(0, len(items), _TEXTS_AT_ONCE))


def _as_ints(digests: Iterable[bytes]) -> Ints:
    return np.frombuffer(b"".join(digests), "<i8").astype(np.int64)


def _any_between(ordered: Ints, lows: Ints, width: int = 0) -> NDArray[np.bool_]:
    """For each of `lows`, whether `ordered` holds it or a number at most `width` above it."""
    if not len(ordered):
        return np.zeros(len(lows), bool)
    nearest = ordered[np.searchsorted(ordered[:-1], lows)]
    return (lows <= nearest) & (nearest <= lows + width)
