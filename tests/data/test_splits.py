from collections import Counter

import numpy as np
import pytest
from data.samples import ROWS, as_csv, load, splits_of, write

from sentiment_lab.data import splits
from sentiment_lab.errors import UserError

SORTED = [(f"stay number {n}", "negative" if n < 800 else "positive") for n in range(1000)]
GROUPED = as_csv(
    [(*row, f"hotel {n % 53}") for n, row in enumerate(SORTED)], ("text", "label", "hotel")
)


def class_counts(corpus):
    return [np.bincount(split.targets).tolist() for split in splits_of(corpus)]


def sides_of(corpus, describe):
    """In how many splits each value of `describe(id)` occurs."""
    return Counter(value for split in splits_of(corpus) for value in set(map(describe, split.ids)))


@pytest.mark.parametrize("dealt_singly", [4_000, 10])
def test_splits_are_stratified_tenths(read, monkeypatch, dealt_singly):
    monkeypatch.setattr(splits, "_DEALT_SINGLY", dealt_singly)
    assert class_counts(read(as_csv(SORTED))) == [[640, 160], [80, 20], [80, 20]]
    corpus = read(as_csv(SORTED), val_share=0.05, test_share=0.3)
    assert class_counts(corpus) == [[520, 130], [40, 10], [240, 60]]


def test_only_the_split_seed_moves_the_split(read):
    first, again, other = (read(as_csv(SORTED), split_seed=seed) for seed in (1, 1, 2))
    assert first.test.fingerprint == again.test.fingerprint != other.test.fingerprint


@pytest.mark.parametrize("seed", range(3))
def test_near_equal_texts_stay_on_one_side(read, seed):
    forms = ["stay number {}", "Stay number {}!", "STAY  NUMBER, {}"]
    rows = [(forms[n % 3].format(n % 100), SORTED[n * 3][1]) for n in range(300)]
    corpus = read(as_csv(rows + [("Good", "positive")] * 200), split_seed=seed)
    assert set(sides_of(corpus, lambda row: row % 100 if row < 300 else -1).values()) == {1}
    assert min(len(corpus.val), len(corpus.test)) >= 20


def test_groups_stay_on_one_side(read):
    corpus, other = (read(GROUPED, group_column="Hotel", split_seed=seed) for seed in (0, 1))
    assert set(sides_of(corpus, lambda row: row % 53).values()) == {1}
    assert [len(split) for split in splits_of(corpus)] == pytest.approx([800, 100, 100], abs=20)
    assert corpus.test.fingerprint != other.test.fingerprint


def test_equal_texts_tie_groups_together():
    keys, groups = np.array([1, 2, 2, 3, 3, 4, 5]), np.array([9, 9, 8, 8, 7, 7, 6])
    assert splits.find_units(keys[::-1], groups[::-1]).tolist() == [0, 1, 1, 1, 1, 1, 1]


def test_rows_without_a_group_stand_alone(read):
    content = as_csv([(*row, "") for row in SORTED], ("text", "label", "hotel"))
    assert class_counts(read(content, group_column="hotel"))[2] == [80, 20]


def test_few_rows_or_groups(read):
    assert [len(split) for split in splits_of(read(as_csv(ROWS[:6])))] == [4, 1, 1]
    content = as_csv([(*row, n // 20) for n, row in enumerate(ROWS)], ("text", "label", "hotel"))
    with pytest.raises(UserError, match=r"too few.*dataset\.group_column"):
        read(content, group_column="hotel")


def test_limit_samples_train_and_nothing_else(read):
    whole, some, fewer = (read(as_csv(SORTED), limit=limit) for limit in (None, 100, 2))
    assert class_counts(some)[0] == [80, 20]
    assert class_counts(fewer)[0] == [1, 1]
    assert set(fewer.train.ids) < set(some.train.ids) < set(whole.train.ids)
    assert (some.val.texts, some.test.texts) == (whole.val.texts, whole.test.texts)
    assert len(read(as_csv(SORTED), limit=5_000).train) == 800


@pytest.fixture
def supplied(tmp_path):
    """Ten validation rows and twenty test rows repeat training rows."""
    write(tmp_path / "train.csv", as_csv(SORTED[::2]))
    write(tmp_path / "val.csv", as_csv(SORTED[1::10] + SORTED[:20:2]))
    write(tmp_path / "test.csv", as_csv(SORTED[3::10] + SORTED[20:60:2]))
    return tmp_path


def test_supplied_rows_that_occur_in_train(supplied):
    corpus = load(supplied)
    assert corpus.val.texts == [text for text, _ in SORTED[1::10]]
    assert len(corpus.val_seen) == 10
    assert corpus.test_seen.tolist() == [False] * 100 + [True] * 20
    assert load(supplied, limit=10).val.texts == corpus.val.texts


def test_a_drawn_split_takes_no_text_of_a_supplied_one(supplied):
    corpus = load(supplied / "train.csv", test_path=str(supplied / "test.csv"), val_share=0.4)
    assert not set(corpus.val.texts) & set(corpus.test.texts)
    assert (len(corpus.val), corpus.test_seen.sum()) == (200, 20)


def test_validation_that_is_all_in_train(supplied):
    with pytest.raises(UserError, match="Every validation row"):
        load(supplied / "train.csv", val_path=str(supplied / "train.csv"))


def test_resplit_pools_the_supplied_splits(supplied):
    corpus = load(supplied, resplit=True, test_share=0.2)
    assert [len(split) for split in splits_of(corpus)] == pytest.approx([511, 73, 146], abs=2)
    assert not corpus.test_seen.any()


def test_folds_rotate_test(read):
    folds = [read(GROUPED, group_column="hotel", folds=5, fold=fold) for fold in range(5)]
    assert sorted(row for corpus in folds for row in corpus.test.ids) == list(range(1000))
    for corpus in folds:
        assert set(sides_of(corpus, lambda row: row % 53).values()) == {1}
    assert class_counts(read(GROUPED, folds=5, fold=3)) == [[560, 140], [80, 20], [160, 40]]


def test_with_a_supplied_test_set_folds_rotate_validation(supplied):
    folds = [load(supplied, folds=3, fold=fold) for fold in range(3)]
    assert len({corpus.test.fingerprint for corpus in folds}) == 1
    validated = [row for corpus in folds for row in corpus.val.ids]
    assert len(validated) == len(set(validated)) == 610 - 20


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"folds": 1}, "2 or more"),
        ({"fold": 1}, "needs dataset.folds"),
        ({"folds": 3, "fold": 3}, "from 0 to 2"),
        ({"folds": 50}, "50 folds"),
        ({"val_share": 0.5, "test_share": 0.5}, "no rows to train on"),
        ({"limit": 1}, "fewer rows than the 2 classes"),
    ],
)
def test_settings_that_cannot_be_met(read, settings, message):
    with pytest.raises(UserError, match=message):
        read(as_csv(), **settings)
