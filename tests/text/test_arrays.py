"""Tokens, batches and n-grams against the obvious Python that they replace."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sentiment_lab.text import ngrams as ngrams_module
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.chunks import cut_at_whitespace
from sentiment_lab.text.key_index import ABSENT, KeyIndex
from sentiment_lab.text.ngrams import Ngrams, map_blocks
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.text.vocabulary import PADDING, UNKNOWN, Vocabulary

TEXTS = st.lists(st.lists(st.sampled_from("abcde"), max_size=14), min_size=1, max_size=30)
QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def encoded(texts, min_count=1):
    tokens = Tokens.collect(texts)
    return Vocabulary.of(tokens, min_count).encode(tokens)


@QUICK
@given(TEXTS, st.integers(1, 20))
def test_flat_map_and_blocks(texts, size):
    pieces = {"a": [], "b": ["x", "y"], "c": ["x"], "d": ["d"], "e": ["e"] * 3}
    tokens = Tokens.collect(texts)
    assert list(tokens.flat_map(pieces.get)) == [[p for w in t for p in pieces[w]] for t in texts]
    assert [text for block in tokens.blocks(size) for text in block] == texts


@QUICK
@given(TEXTS, st.integers(1, 12), st.sampled_from(["ends", "start"]))
def test_padding_keeps_the_right_tokens(texts, limit, keep):
    tokens = encoded(texts)
    ids, lengths = Batcher(limit, keep).pad(tokens, np.arange(len(texts)))
    for text, row, length in zip(texts, ids, lengths, strict=True):
        head = limit // 4 if keep == "ends" else limit
        kept = text[:head] + text[len(text) - limit + head :] if len(text) > limit else text
        assert [tokens.words[word] for word in row[: len(kept)]] == kept
        assert (row[len(kept) :] == PADDING).all()
        assert length == max(len(kept), 1)


@QUICK
@given(TEXTS, st.integers(1, 40))
def test_batches_hold_every_row_once(texts, size):
    tokens, batcher = encoded(texts), Batcher(10, "ends")
    training = batcher.shuffled(tokens, size, np.random.default_rng(0))
    assert max(map(len, training)) <= size
    for batches in (training, batcher.by_length(tokens, size)):
        assert sorted(np.concatenate(batches)) == list(range(len(texts)))


@QUICK
@given(TEXTS.filter(any), st.integers(1, 4), st.integers(1, 3))
def test_ngrams_are_those_that_python_finds(texts, longest, min_count):
    def grams(text):
        sizes = range(1, longest + 1)
        return [tuple(text[i : i + n]) for n in sizes for i in range(len(text) - n + 1)]

    counts = Counter(gram for text in texts for gram in grams(text))
    expected = [{gram for gram in grams(text) if counts[gram] >= min_count} for text in texts]
    tokens = encoded(texts, min_count)
    ngrams = Ngrams.of(tokens, longest, min_count)
    features, bounds = ngrams.find(tokens)
    found = [set(own.tolist()) for own in np.split(features, bounds[1:-1])]
    assert UNKNOWN not in features
    # Whatever the numbering, any two texts must share as many features as n-grams.
    assert [len(a & b) for a in found for b in found] == [
        len(a & b) for a in expected for b in expected
    ]


def test_features_are_found_among_too_many_for_32_bits():
    words = 1 << 30
    tokens = Tokens([], np.array([5, words - 1, 5, 7, 7], np.int32), np.array([0, 3, 3, 5]))
    features, bounds = Ngrams(words, [np.array([6 * words - 1])]).find(tokens)
    assert (features.tolist(), bounds.tolist()) == ([5, words - 1, words, 7], [0, 3, 3, 4])


@QUICK
@given(
    st.lists(st.text("ab好 \t\n\x1c\x85\xa0\u2028\u3000\0"), max_size=6), st.sampled_from([1, 1500])
)
def test_chunks_are_those_of_str_split(texts, copies):
    chunks = cut_at_whitespace(texts * copies)
    assert [list(filter(None, own)) for own in chunks] == [text.split() for text in texts] * copies


@QUICK
@given(st.lists(st.integers(0, 200) | st.integers(0, 2**62), unique=True, max_size=80))
def test_the_key_index_finds_what_a_dict_finds(keys):
    asked, position = [*keys, *range(220)], {key: place for place, key in enumerate(keys)}
    found = KeyIndex(np.array(keys, np.int64)).find(np.array(asked))
    assert found.tolist() == [position.get(key, ABSENT) for key in asked]


def test_blocks_on_threads_come_back_in_order(monkeypatch):
    monkeypatch.setattr(ngrams_module, "_BLOCK", 5)
    texts = [list("abc"[: row % 4]) for row in range(50)]
    assert [text for block in map_blocks(list, Tokens.collect(texts)) for text in block] == texts
