"""Each group's shares and phrases."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sentiment_lab.data.grouping import Grouping, value_order
from sentiment_lab.inference.summary.mistakes import Mistakes
from sentiment_lab.inference.summary.tally import Tally
from sentiment_lab.scoring.metrics import Floats

Values = tuple[str, ...]  # a group's, one for each grouping


@dataclass(frozen=True)
class Group:
    """The texts that share some values. Each array and list has an entry for each label."""

    values: Values
    rows: int
    counted: Floats  # the share of texts that got the label
    corrected: Floats | None  # (3, labels): the estimates, and the ends of their 95% intervals
    phrases: list[list[str]] | None  # None for a group that joins several


@dataclass(frozen=True)
class Summary:
    """What a model found in some texts."""

    labels: tuple[str, ...]
    by: list[Grouping]
    mistakes: Mistakes | None  # None if the model has no held-out rows
    tallies: dict[Values, Tally]
    phrases: dict[Values, list[list[str]]]
    names: list[str]  # the words that only name a group

    def groups(self, by: Sequence[Grouping]) -> list[Group]:
        """The groups by some or all of the groupings, in order. With none, all texts are one."""
        positions = list(map(self.by.index, by))
        joined: dict[Values, Tally] = {}
        for values, tally in self.tallies.items():
            own = tuple(values[position] for position in positions)
            joined[own] = joined[own] + tally if own in joined else tally
        phrases = self.phrases if list(by) == self.by else {}
        return [
            Group(own, each.rows, each.counts / each.rows, self._corrected(each), phrases.get(own))
            for own, each in sorted(joined.items(), key=lambda it: list(map(value_order, it[0])))
        ]

    @property
    def notes(self) -> list[str]:
        """What a reader must know of the shares."""
        if not self.mistakes:
            return [
                "These shares only count the model's labels, and can be far from the true ones. "
                "Correcting them needs a run with held-out labelled rows, and this model has none."
            ]
        notes = [
            "The shares are corrected for the model's mistakes. That assumes that it errs alike in "
            f"every group, and as it did on its {self.mistakes.rows:,} held-out rows. "
            "The 95% intervals do not cover a failure of that assumption."
        ]
        if self.mistakes.by_proxy:
            notes.append("It has since learned those rows: their answers are of fits without them.")
        if seen := sum(tally.seen for tally in self.tallies.values()):
            notes.append(
                f"The model trained on {seen:,} of these texts, and errs less on those. Their "
                "labels count as they are, and the intervals are widened to allow for that."
            )
        if self.names:
            listed = ", ".join(self.names if len(self.names) <= 10 else [*self.names[:10], "…"])
            notes.append(f"Words that only name a group do not sway its shares: {listed}.")
        return notes

    def _corrected(self, tally: Tally) -> Floats | None:
        if not self.mistakes:
            return None
        found = self.mistakes.shares(tally.trusted / tally.rows, tally.independent)
        if tally.seen:  # how much less it errs on those is unknown: it may be not at all
            other = self.mistakes.shares(tally.probabilities / tally.rows, tally.independent)
            found[1:] = np.minimum(found[1], other[1]), np.maximum(found[2], other[2])
        return found
