"""Drawing stratified splits that keep rows which belong together on one side."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.duplicates import first_equal

Ints = NDArray[np.int64]
_DEALT_SINGLY = 4_000  # the largest units; the others are too small to upset the balance


def find_units(keys: Ints, groups: Ints | None) -> Ints:
    """For each row, the first of all rows tied to it by equal keys or groups, however far."""
    units = first_equal(keys)
    if groups is None:
        return units
    rows = np.tile(np.arange(len(keys)), 2)
    partners = np.concatenate([units, first_equal(groups)])
    while len(apart := np.flatnonzero(units[rows] != units[partners])):
        rows, partners = rows[apart], partners[apart]
        ends = units[rows], units[partners]
        np.minimum.at(units, np.maximum(*ends), np.minimum(*ends))
        while (units != (merged := units[units])).any():
            units = merged
    return units


def draw(units: Ints, labels: Ints, shares: Sequence[float], seed: int) -> Ints:
    """Each row's side. A side gets its share of each class, as nearly as whole units allow."""
    random = np.random.default_rng(seed)
    share = np.array(shares) / sum(shares)
    heads, member = _number(units)
    sizes = np.bincount(member)
    classes = labels.max() + 1
    totals = np.bincount(labels, minlength=classes)
    side = np.zeros(len(heads), np.int64)

    shuffled = random.permutation(len(heads))
    by_size = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    large, small = by_size[:_DEALT_SINGLY], by_size[_DEALT_SINGLY:]
    # Large ones tend to go first, while there is room, but another seed must give another split.
    large = large[np.argsort(-sizes[large] * random.random(len(large)), kind="stable")]
    turn = np.full(len(heads), len(large))
    turn[large] = np.arange(len(large))
    cells = np.bincount(turn[member] * classes + labels, minlength=(len(large) + 1) * classes)
    counts = cells.reshape(-1, classes).astype(float)
    held = np.zeros((len(share), classes))
    weights = counts / np.maximum(totals, 1)
    for unit, count, half, weight in zip(large.tolist(), counts, counts / 2, weights, strict=False):
        # Sainte-Laguë's rule: to the side that has the least of these classes for its share.
        side[unit] = chosen = ((held + half) @ weight / share).argmin()
        held[chosen] += count

    small = shuffled[turn[shuffled] == len(large)] if len(small) else small
    small_labels = labels[heads[small]]
    for label in range(classes):
        if len(some := small[small_labels == label]):
            wanted = np.cumsum(np.maximum(share * totals[label] - held[:, label], 1e-9))
            middles = np.cumsum(sizes[some]) - sizes[some] / 2
            side[some] = np.searchsorted(wanted / wanted[-1], middles / sizes[some].sum())

    for empty in np.flatnonzero(np.bincount(side, minlength=len(share)) == 0):
        spare = by_size[side[by_size] == np.bincount(side).argmax()]
        if len(spare) > 1:
            side[spare[np.lexsort((-totals[labels[heads[spare]]], sizes[spare]))[0]]] = empty
    return side[member]


def sample(labels: Ints, count: int, seed: int) -> Ints:
    """The positions of a stratified sample that has every class, and holds each smaller one."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    rank = np.empty(len(labels))
    for label in np.unique(labels):
        rows = shuffled[labels[shuffled] == label]
        rank[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
        rank[rows[0]] = 0
    return np.sort(np.argsort(rank, kind="stable")[:count])


def _number(units: Ints) -> tuple[Ints, Ints]:
    """The first row of each unit, and each row's unit counted from 0."""
    firsts = first_equal(units)
    is_head = firsts == np.arange(len(units))
    return np.flatnonzero(is_head), (np.cumsum(is_head) - 1)[firsts]
