"""Counting a network's log-count ratios, fold by fold."""

from sentiment_lab.cache import Recent, digest, digest_arrays
from sentiment_lab.data import splits
from sentiment_lab.data.corpus import Split
from sentiment_lab.models.ratios import Ratios
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.lightning.datamodule import EncodedSplit

_FOLDS = 10

_recent = Recent[tuple[EncodedSplit, Ratios]]()


def with_ratios(
    encoded: Tokens, train: Split, longest: int, min_count: int
) -> tuple[EncodedSplit, Ratios]:
    """The folds do not follow the run's seed, so that the jobs of a sweep count only once."""

    def count() -> tuple[EncodedSplit, Ratios]:
        # A text shares its fold with its copies and its group, since they too give its label away.
        units = splits.find_units(train.keys, train.groups)
        folds = splits.draw(units, train.targets, [1] * _FOLDS, seed=0) + 1
        ratios = Ratios.of(encoded, train.targets, folds, longest, min_count)
        return EncodedSplit(encoded, train.targets, folds), ratios

    groups = [] if train.groups is None else [train.groups]
    content = digest_arrays(encoded.ids, encoded.bounds, train.targets, train.keys, *groups)
    return _recent.get((content, digest(encoded.words), longest, min_count), count)
