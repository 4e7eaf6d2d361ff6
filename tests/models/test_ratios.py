from dataclasses import replace
from itertools import product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sentiment_lab.data.corpus import Split
from sentiment_lab.models.ratios import Ratios
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import Vocabulary
from sentiment_lab.training.learners.ratios import with_ratios

TEXTS = st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=3, max_size=9)


def grams(text):
    """By where each ends, and by its size less one."""
    places = np.ndindex(len(text), 3)
    return {(end, size): tuple(text[end - size : end + 1]) for end, size in places if end >= size}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(TEXTS, st.integers(2, 3), st.integers(1, 2), st.booleans())
def test_ratios_are_those_of_the_texts_in_other_folds(texts, classes, min_count, training):
    words, rows = Tokens.collect(texts), np.arange(len(texts))
    tokens, labels, folds = Vocabulary.of(words).encode(words), rows % classes, rows // 2 + 1
    ids, _ = Batcher(9, "start").pad(tokens, rows)
    ratios = Ratios.of(tokens, labels, folds, 3, min_count)
    found = ratios(ids, folds if training else None)
    assert ratios.tables.flags.c_contiguous  # else every batch copies them

    every = [gram for text in texts for gram in grams(text).values()]
    holders = {gram: np.array([gram in grams(t).values() for t in texts]) for gram in every}
    known = [gram for gram in holders if len(gram) == 1 or every.count(gram) >= min_count]
    expected = np.zeros((*ids.shape, 3, classes))
    for row, text in enumerate(texts):
        counted = folds != folds[row] * training
        counts = {gram: np.bincount(labels, holders[gram] & counted, classes) for gram in holders}
        totals = sum((counts[gram] for gram in known), np.ones(classes))
        for (end, size), gram in grams(text).items():
            if counts[gram].sum() >= min_count:
                expected[row, end, size] = 2 * np.log1p(counts[gram] * totals.mean() / totals)
    expected = np.diff(expected) if classes == 2 else expected - expected.mean(-1, keepdims=True)
    np.testing.assert_allclose(found, expected.reshape(found.shape), atol=1e-5)


def test_the_next_job_reuses_the_ratios_only_of_the_same_rows():
    texts = [f"{a} {b} {c}" for a, b, c in product("abc", repeat=3)]
    rows = np.arange(len(texts))
    train = Split(texts, rows % 2, rows, str)

    def count(split=train, longest=2, min_count=1):
        words = Tokens.collect(map(str.split, split.texts))
        return with_ratios(Vocabulary.of(words).encode(words), split, longest, min_count)[1]

    assert count() is count(replace(train))
    for other in (
        {"split": replace(train, targets=1 - train.targets)},
        {"split": replace(train, groups=rows // 2)},
        {"split": replace(train, texts=[text.upper() for text in texts])},
        {"split": train.take(rows[::-1])},
        {"longest": 3},
        {"min_count": 2},
    ):
        assert count() is not count(**other)
