import tracemalloc
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentiment_lab.data.corpus import Split
from sentiment_lab.models.naive_bayes import NaiveBayes
from sentiment_lab.models.nbsvm import NBSVM
from sentiment_lab.models.ratios import Ratios
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.ngrams import Ngrams, count_by_class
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


def telling(classes, each):
    """Texts of a word that tells the class and a word of their own, with labels and folds."""
    rows = np.arange(classes * each)
    words = Tokens.collect([f"class{row % classes}", f"row{row}"] for row in rows)
    return Vocabulary.of(words).encode(words), rows % classes, rows // classes + 1


@pytest.mark.parametrize(("classes", "columns"), [(10, 10), (11, 10), (1000, 32)])
def test_few_columns_tell_many_classes_apart_and_give_no_label_away(classes, columns):
    tokens, labels, folds = telling(classes, 3)
    ids, _ = Batcher(2, "start").pad(tokens, np.arange(len(labels)))
    ratios = Ratios.of(tokens, labels, folds, 1, 1)
    assert ratios.width == columns and ratios.tables.flags.c_contiguous
    training, new = ratios(ids, folds), ratios(ids)
    nearest = (training[:, 0] @ new[:classes, 0].T).argmax(axis=1)
    np.testing.assert_array_equal(nearest, labels)
    assert not training[:, 1].any() and new[:, 1].any(axis=1).all()
    assert not Ratios.of(tokens, labels, folds, 1, 2)(ids)[:, 1].any()


@pytest.mark.parametrize("model", [NaiveBayes(1, 1.0), NBSVM(1, 1.0, 1.0)], ids=["nb", "nbsvm"])
def test_a_linear_model_of_many_classes_needs_little_more_memory_than_its_weights(model):
    tokens, labels, _ = telling(200, 10)
    present = Ngrams.of(tokens, 1, 1).presence(tokens)
    model.solve(
        present, count_by_class(present, labels % 2, 2), labels % 2, np.ones(2)
    )  # its imports
    tracemalloc.start()
    weights, _ = model.solve(present, count_by_class(present, labels, 200), labels, np.ones(200))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * weights.size * 4
    np.testing.assert_array_equal(weights[tokens.ids[::2]].argmax(axis=1), labels)
