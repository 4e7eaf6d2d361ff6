"""Drawing stratified splits that keep rows which belong together on one side."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sentiment_lab.data.duplicates import first_equal
from sentiment_lab.data.targets import Targets

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
_DEALT_SINGLY = 4_000  # the largest units; the others are too small to upset the balance
_OVERFLOW = 2  # times its share, up to which a side takes rows for the sake of labels that it lacks
_ROWS_WEIGH = 0.25  # against 1 for each label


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


def draw(units: Ints, targets: Targets, shares: Sequence[float], seed: int) -> Ints:
    """Each row's side. A side gets its share of each label, as nearly as whole units allow.

    With several labels to a row, a rare one also reaches every side that it has a unit for, and
    the largest side first.
    """
    random = np.random.default_rng(seed)
    share = np.array(shares) / sum(shares)
    heads, member = _number(units)
    sizes = np.bincount(member)
    shuffled = random.permutation(len(heads))
    by_size = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    strata = _strata(targets)
    totals = np.bincount(strata)
    if targets.ndim == 1:
        large = by_size[:_DEALT_SINGLY]
        side = _deal_classes(member, strata, strata[heads], share, shuffled, large, random)
    else:
        side = _deal_labels(member, targets, strata[heads], share, shuffled, random)
    for empty in np.flatnonzero(np.bincount(side, minlength=len(share)) == 0):
        spare = by_size[side[by_size] == np.bincount(side).argmax()]
        if len(spare) > 1:
            side[spare[np.lexsort((-totals[strata[heads[spare]]], sizes[spare]))[0]]] = empty
    return side[member]


def sample(targets: Targets, count: int, seed: int) -> Ints:
    """The positions of a stratified sample that has every label, and holds each smaller one."""
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    strata, rank = _strata(targets), np.empty(len(targets))
    for stratum in np.unique(strata):
        rows = shuffled[strata[shuffled] == stratum]
        rank[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
        if targets.ndim == 1:
            rank[rows[0]] = 0
    if targets.ndim > 1:
        rank[shuffled[targets[shuffled].argmax(axis=0)]] = 0
    return np.sort(np.argsort(rank, kind="stable")[:count])


def _strata(targets: Targets) -> Ints:
    """Each row's class, or its rarest label. Having none counts as one more label."""
    if targets.ndim == 1:
        return targets
    flags = _with_none(targets)
    by_rarity = np.argsort(flags.sum(axis=0), kind="stable")
    return by_rarity[flags[:, by_rarity].argmax(axis=1)]


def _with_none(flags: Targets) -> Targets:
    return np.column_stack([flags, ~flags.any(axis=1)])


def _deal_classes(
    member: Ints,
    labels: Ints,
    unit_labels: Ints,
    share: Floats,
    shuffled: Ints,
    large: Ints,
    random: np.random.Generator,
) -> Ints:
    """Each unit's side: the `large` ones singly, and then the others class by class."""
    sizes, totals = np.bincount(member), np.bincount(labels)
    classes, side = len(totals), np.zeros(len(sizes), np.int64)
    # Large ones tend to go first, while there is room, but another seed must give another split.
    large = large[np.argsort(-sizes[large] * random.random(len(large)), kind="stable")]
    turn = np.full(len(sizes), len(large))
    turn[large] = np.arange(len(large))
    cells = np.bincount(turn[member] * classes + labels, minlength=(len(large) + 1) * classes)
    counts = cells.reshape(-1, classes).astype(float)
    held = np.zeros((len(share), classes))
    weights = counts / np.maximum(totals, 1)
    for unit, count, half, weight in zip(large.tolist(), counts, counts / 2, weights, strict=False):
        # Sainte-Laguë's rule: to the side that has the least of these classes for its share.
        side[unit] = chosen = ((held + half) @ weight / share).argmin()
        held[chosen] += count

    small = shuffled[turn[shuffled] == len(large)]
    small_labels = unit_labels[small]
    for label in range(classes):
        if len(some := small[small_labels == label]):
            side[some] = _cut(sizes[some], share * totals[label] - held[:, label])
    return side


def _deal_labels(
    member: Ints,
    targets: Targets,
    unit_strata: Ints,
    share: Floats,
    shuffled: Ints,
    random: np.random.Generator,
) -> Ints:
    """Each unit's side by iterative stratification: the rarest labels are dealt first."""
    flags, sizes = _with_none(targets), np.bincount(member)
    totals, side = flags.sum(axis=0), np.full(len(sizes), -1)
    rows, labels = np.nonzero(flags)
    # How much a unit holds of its labels' rows. Large groups and rare labels weigh most.
    weight = np.bincount(member[rows], 1 / totals[labels])
    by_weight = shuffled[np.argsort(-weight[shuffled], kind="stable")]
    heavy = by_weight[: max(_DEALT_SINGLY, np.count_nonzero(weight > share.min() / 2))]
    heavy = heavy[np.argsort(-weight[heavy] * random.uniform(0.5, 1, len(heavy)), kind="stable")]
    turn = np.full(len(sizes), len(heavy))
    turn[heavy] = np.arange(len(heavy))
    counts = np.zeros((len(heavy) + 1, len(totals)))
    np.add.at(counts, (turn[member[rows]], labels), 1)
    side[heavy] = _deal_singly(counts[:-1], sizes[heavy], totals, share, len(member))

    light = shuffled[side[shuffled] < 0]
    for label in np.argsort(totals, kind="stable"):
        if len(some := light[unit_strata[light] == label]):
            held = np.bincount(side[member[flags[:, label]]] + 1, minlength=len(share) + 1)[1:]
            side[some] = _cut(sizes[some], share * totals[label] - held)
    return side


def _deal_singly(counts: Floats, sizes: Ints, totals: Ints, share: Floats, rows: int) -> list[int]:
    """A side for each unit in turn, given how many of its rows have each label."""
    held, filled, sides = np.zeros((len(share), len(totals))), np.zeros(len(share)), []
    room = np.where(share == share.max(), rows, _OVERFLOW * share * rows)
    weights = counts / np.maximum(totals, 1)
    # The share that a unit holds of what is left of each label: at 1, it is the last chance.
    urgencies = counts / np.maximum(totals - counts.cumsum(axis=0) + counts, 1)
    for size, count, weight, urgency in zip(sizes, counts, weights, urgencies, strict=True):
        # Sainte-Laguë's rule on its labels, and a little on rows, so that sides end up in size.
        load = ((held + count / 2) @ weight + _ROWS_WEIGH * size * filled / rows) / share
        need = ((held == 0) * urgency).max(axis=1) * (filled + size <= room)
        chosen = np.lexsort((load, -share, -need))[0] if need.any() else load.argmin()
        held[chosen] += count
        filled[chosen] += size
        sides.append(int(chosen))
    return sides


def _cut(sizes: Ints, wanted: Floats) -> Ints:
    """A side for each of a run of units, in proportion to the rows that the sides still want."""
    ends = np.cumsum(np.maximum(wanted, 1e-9))
    return np.searchsorted(ends / ends[-1], (np.cumsum(sizes) - sizes / 2) / sizes.sum())


def _number(units: Ints) -> tuple[Ints, Ints]:
    """The first row of each unit, and each row's unit counted from 0."""
    firsts = first_equal(units)
    is_head = firsts == np.arange(len(units))
    return np.flatnonzero(is_head), (np.cumsum(is_head) - 1)[firsts]
