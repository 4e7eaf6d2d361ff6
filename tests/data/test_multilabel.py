import json

import numpy as np
import pytest
from data.samples import load, splits_of, write

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.audit.text import summary
from sentiment_lab.data import splits
from sentiment_lab.errors import UserError


def flags(rows, common=(0.5, 0.2, 0.1), rare=(3, 3, 4, 5, 5)):
    """Common labels by their shares, and then rare ones by their rows."""
    random = np.random.default_rng(0)
    seldom = [random.permutation(rows) < count for count in rare]
    return np.column_stack([random.random((rows, len(common))) < common, *seldom])


def held(targets, side):
    return np.array([targets[side == one].sum(axis=0) for one in range(side.max() + 1)])


@pytest.fixture
def tagged(tmp_path):
    def read(targets, more=lambda row: {}, **settings):
        records = (
            {"text": f"stay {n}", "labels": [f"tag{at}" for at in np.flatnonzero(row)], **more(n)}
            for n, row in enumerate(targets)
        )
        path = write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, records)))
        return load(path, **{"multilabel": True, **settings})

    return read


@pytest.mark.parametrize("rows", [100, 1_000, 20_000])
@pytest.mark.parametrize("shares", [(0.8, 0.1, 0.1), (1 / 3,) * 3])
def test_every_side_gets_its_share_and_every_rare_label(rows, shares):
    targets, drawn = flags(rows), set()
    for seed in range(3):
        side = splits.draw(np.arange(rows), targets, shares, seed)
        counts = held(targets, side)
        assert counts.all()
        assert np.abs(counts - np.outer(shares, targets.sum(axis=0))).max() < 3 + rows / 2_000
        assert np.bincount(side) / rows == pytest.approx(shares, abs=0.01 + 6 / rows)
        drawn.add(side.tobytes())
    assert len(drawn) == 3


def test_the_largest_side_gets_each_label_and_groups_stay_whole():
    targets = flags(600, rare=(1, 2, 3) * 10)
    units = np.maximum(np.arange(600) // 4, 50)  # the first holds a third of the rows
    for seed in range(10):
        side = splits.draw(units, targets, (0.8, 0.1, 0.1), seed)
        assert held(targets, side)[0].all()
        assert len(set(zip(units, side, strict=True))) == len(set(units))
        assert side[0] == 0 and np.bincount(side)[1:].max() <= 130


def test_the_labels_reach_a_corpus(tagged):
    corpus = tagged(targets := flags(300))
    assert corpus.multilabel and corpus.ratings is None
    assert all(split.targets.dtype == bool for split in splits_of(corpus))
    assert all(split.targets.any(axis=0).all() for split in splits_of(corpus))
    assert (corpus.labelled().targets == targets).all()
    targets[0, 0] ^= True
    assert tagged(targets).labelled().fingerprint != corpus.labelled().fingerprint


def test_a_limit_keeps_every_label(tagged):
    small, large = (tagged(flags(500), limit=limit).train for limit in (10, 100))
    assert (len(small), len(large)) == (10, 100) and set(small.ids) < set(large.ids)
    assert small.targets.any(axis=0).all()
    assert large.targets.mean(axis=0) == pytest.approx(flags(500).mean(axis=0), abs=0.05)


def test_few_rows_are_dealt_into_folds_and_picked_ones_into_none(tagged):
    def mark(row):
        return {"suggested_as": "picked" if row >= 80 else "random"}

    targets = np.concatenate([flags(80, rare=(5, 5)), flags(20, rare=(1, 1))])
    corpus = tagged(targets, mark, cross_validate=None)
    assert (corpus.folds[80:] == -1).all()
    assert held(targets, corpus.folds)[:, 3:].tolist() == [[1, 1]] * 5
    assert audit(corpus)["sampled"] == targets[:80].sum(axis=0).tolist()


def test_a_tiny_file_may_have_many_labels(tagged):
    targets = np.eye(8, dtype=bool) | np.roll(np.eye(8, dtype=bool), 1, axis=1)
    assert np.bincount(tagged(targets, cross_validate=None).folds).tolist() == [2, 2, 2, 1, 1]


def test_a_label_needs_two_rows_and_the_audit_says_where_it_is_missing(tagged):
    assert "no test row has tag3" in summary(audit(tagged(flags(200, rare=(2,)))))
    with pytest.raises(UserError, match=r"'tag3'.* only one row[\s\S]*tag3:null"):
        tagged(flags(200, rare=(1,)))
    with pytest.raises(UserError, match="Every row has the label 'tag0' and 'tag1'"):
        tagged(np.ones((20, 2), bool))
    with pytest.raises(UserError, match="'tag0' is the only label"):
        tagged(flags(200, (0.5,), ()))


def test_the_baseline_is_that_of_giving_every_label(tagged):
    from sklearn.metrics import f1_score

    truth = (corpus := tagged(flags(200))).val.targets
    expected = f1_score(truth, np.ones_like(truth), average="macro")
    assert audit(corpus)["baseline"]["val"] == pytest.approx(expected)
