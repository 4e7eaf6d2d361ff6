"""One score from several splits of the same data, whose held-out rows overlap."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from scipy.special import chdtri

from sentiment_lab.scoring.metrics import Floats
from sentiment_lab.scoring.predictions import Predictions
from sentiment_lab.scoring.statistics import Estimate, estimate

_CAUTION = 0.85  # as with seeds, a few splits often agree by luck


@dataclass(frozen=True, kw_only=True)
class PooledEstimate(Estimate):
    """The mean of the splits' scores. `scores` has those of all their seeds."""

    by_split: Floats  # each split's mean over its seeds
    effects: Floats  # (splits, examples): how much each example moves each split's score

    @property
    def mean(self) -> float:
        """Each split counts alike, however many seeds it has."""
        return float(self.by_split.mean())

    def uncertainty(self, other: Estimate | None = None) -> tuple[float, float]:
        """That of the examples, and whatever the splits differ by beyond their examples.

        The second part is the luck of training: other training rows, and the seeds. A gap to
        another estimate is taken split by split.
        """
        scores, effects = self.by_split, self.effects
        if isinstance(other, PooledEstimate):
            scores, effects = scores - other.by_split, effects - other.effects
        splits, examples = effects.shape
        from_examples = effects.mean(axis=0).var() * examples
        explained = effects.var(axis=0, ddof=1).sum() / splits
        scatter = scores.var(ddof=1) / splits
        # Satterthwaite's formula, with the luck at an upper confidence limit.
        high = max(scatter * (splits - 1) / chdtri(splits - 1, _CAUTION) - explained, 0)
        weight = high**2 / (splits - 1) + from_examples**2 / max(examples - 1, 1)
        freedom = (high + from_examples) ** 2 / weight if weight else examples
        return float(from_examples + max(scatter - explained, 0)), float(freedom)


def pooled_estimate(metric: str, splits: Sequence[Sequence[Predictions]]) -> Estimate:
    """From each split's seeds. An example that several splits hold out counts once."""
    parts = [estimate(metric, seeds) for seeds in splits]
    if len(parts) == 1:
        return parts[0]
    ids = [seeds[0].examples for seeds in splits]
    distinct = np.unique(np.concatenate(ids))
    examples = [distinct.searchsorted(own) for own in ids]
    pairs = list(zip(examples, parts, strict=True))
    # The imagined example is held out as often as a real one is.
    share = fmean(len(part.influence) for part in parts) / len(distinct)
    return PooledEstimate(
        scores=np.concatenate([part.scores for part in parts]),
        by_answer=np.concatenate([part.by_answer for part in parts]) / len(parts),
        examples=np.concatenate(examples),
        interplay=0.0,
        fall=share * fmean(part.fall for part in parts),
        rise=share * fmean(part.rise for part in parts),
        weight=fmean(part.weight for part in parts),
        is_share=parts[0].is_share,
        least=parts[0].least,
        by_split=np.array([part.mean for part in parts]),
        effects=np.array([np.bincount(at, part.by_answer, len(distinct)) for at, part in pairs]),
    )
