import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from fabricated import VAL, make_run, make_split

from sentiment_lab.analysis.leaderboard.figures import facts
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.leaderboard.verdict import seed_commands, verdict
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.selection import best_run


def only_block(folder, **options):
    (block,) = leaderboard([folder], **options).blocks
    return block


def names(folder, **options):
    return [row.name for row in only_block(folder, **options).rows]


def make_seeds(root, model, skill, **options):
    return [make_run(root, model, seed, skill, **options) for seed in (1, 2, 3)]


def make_folds(root, model, seed=1, folds=range(3), start=0, **options):
    for fold in folds:
        val, test = (make_split(100, start + 1000 * fold + offset) for offset in (0, 500))
        settings = {"dataset.folds": 3, "dataset.fold": fold}
        make_run(root, model, seed, settings=settings, val=val, test=test, **options)


def test_seeds_are_one_row_with_the_mean_and_spread_of_their_records(tmp_path):
    runs = make_seeds(tmp_path, "cnn", 1.5)
    block = only_block(tmp_path)
    (row,) = (facts(block, row) for row in block.rows)
    scores = [Record.read(run).metrics["test"]["accuracy"] for run in runs]
    assert row["runs"] == [str(run) for run in runs]
    assert (row["test"], row["test_sd"]) == pytest.approx((np.mean(scores), np.std(scores, ddof=1)))
    assert row["test_low"] < row["test"] < row["test_high"]
    assert row["p_value"] is None


def test_validation_ranks_even_when_test_disagrees(tmp_path):
    make_seeds(tmp_path, "cnn", 2.0, test_skill=1.0)
    make_seeds(tmp_path, "gru", 1.0, test_skill=2.0)
    assert names(tmp_path) == ["cnn", "gru"]
    assert verdict(only_block(tmp_path)) == "cnn is behind gru on test."


def test_the_verdict_says_what_is_ahead_and_what_is_level(tmp_path):
    make_seeds(tmp_path, "cnn", 1.8, test_skill=1.5)
    make_seeds(tmp_path, "gru", 1.5)
    make_run(tmp_path, "nbsvm", skill=0.7, depends_on_seed=False)
    block = only_block(tmp_path)
    assert verdict(block) == "cnn is ahead of nbsvm and cannot be told apart from gru."
    assert seed_commands(block) == []


def test_a_poor_row_with_wild_seeds_is_not_called_level(tmp_path):
    make_seeds(tmp_path, "cnn", 2.0)
    for seed, skill in enumerate((-2, 0, 0.6)):
        make_run(tmp_path, "gru", seed, skill)
    sentence = "cnn is far better than every seed of gru (too few seeds to prove it)."
    assert verdict(only_block(tmp_path)) == sentence


def test_one_seed_gets_a_command_instead_of_a_winner(tmp_path):
    for model, skill in (("cnn", 2.5), ("gru", 0.5)):
        for embedding in ("glove", "random"):
            make_run(tmp_path, model, 0, skill, {"embedding": embedding})
    make_run(tmp_path, "nbsvm", depends_on_seed=False)
    block = only_block(tmp_path)
    assert block.rows[-1].comparison.p_value < 0.001
    assert "ahead" not in verdict(block)
    assert seed_commands(block) == [
        "python -m sentiment_lab -m model=cnn,gru embedding=glove,random seed=1,2,3",
        f"python -m sentiment_lab compare {tmp_path}",
    ]


def test_one_seed_run_three_times_is_one_seed(tmp_path):
    scored = make_run(tmp_path, defaults={"logger.name": "a"})
    make_run(tmp_path, scored=False)
    make_run(tmp_path / "elsewhere", scored=False)
    board = leaderboard([tmp_path, tmp_path / "elsewhere" / ".."])
    (row,) = board.blocks[0].rows
    assert [run.folder.name for run in row.configuration.runs] == [scored.name]
    assert row.test
    assert [run.status for run in board.unranked] == ["repeated", "repeated"]


def test_an_unscored_row_is_tested_on_validation(tmp_path):
    make_run(tmp_path, "cnn", skill=2.5)
    make_run(tmp_path, "gru", skill=1.5, scored=False)
    make_run(tmp_path, "lstm", skill=0.5)
    _, gru, lstm = only_block(tmp_path).rows
    assert (gru.test, gru.comparison.split, lstm.comparison.split) == (None, "val", "test")


def test_only_runs_on_the_same_rows_and_labels_are_ranked_together(tmp_path):
    make_run(tmp_path, "cnn", defaults={"dataset.split_seed": 0})
    make_run(tmp_path, "gru", defaults={"dataset.split_seed": 0}, train="fewer rows")
    make_run(tmp_path, "cnn", settings={"dataset.split_seed": 1}, val=make_split(400, 7))
    make_run(tmp_path, "cnn", 2, defaults={"dataset.split_seed": 0}, test=make_split(800, 9))
    make_run(tmp_path, "cnn", 3, defaults={"dataset.split_seed": 0}, labels=("bad", "good"))
    blocks = leaderboard([tmp_path]).blocks
    assert sorted(len(block.rows) for block in blocks) == [1, 1, 1, 2]
    assert len({block.title for block in blocks}) == 4
    assert blocks[-1].title == "reviews (dataset.split_seed=1)"


def test_edited_training_rows_are_another_configuration(tmp_path):
    make_run(tmp_path, seed=1, skill=2, train="before")
    make_run(tmp_path, seed=2, skill=1, train="after")
    assert names(tmp_path) == ["cnn train_rows=before", "cnn train_rows=after"]


def test_only_the_settings_that_differ_are_shown(tmp_path):
    cnn = {"model.num_filters": 100, "model.dropout": 0.5, "optimizer.lr": 0.001}
    gru = {"model.dropout": 0.2, "optimizer.lr": 0.003}
    make_run(tmp_path, "cnn", skill=2.5, defaults=cnn, settings={"embedding": "random"})
    make_run(tmp_path, "nbsvm", skill=2.0, defaults={"model.c": 1})
    typed = {"embedding": "random", "model.hidden_size": 64}
    make_run(tmp_path, "gru", skill=1.5, defaults=gru, settings=typed)
    assert names(tmp_path) == ["cnn", "nbsvm", "gru"]
    typed = {"embedding": "glove", "model.hidden_size": 32}
    make_run(tmp_path, "gru", skill=1.0, defaults=gru | {"embedding.dim": 50}, settings=typed)
    assert names(tmp_path) == [
        "cnn embedding=random",
        "nbsvm",
        "gru embedding=random model.hidden_size=64",
        "gru embedding=glove model.hidden_size=32",
    ]


def test_folds_are_one_row_scored_on_pooled_predictions(tmp_path):
    make_folds(tmp_path, "cnn", skill=2)
    make_folds(tmp_path, "cnn", seed=2, folds=[0, 1], skill=2)
    make_folds(tmp_path, "gru", folds=[2, 0, 1], skill=1)
    make_folds(tmp_path, "lstm", folds=[0, 1])
    board = leaderboard([tmp_path], metric="f1")
    partial, whole = board.blocks
    assert (partial.title, whole.title) == ("reviews (2 of 3 folds)", "reviews (3 folds)")
    assert [len(row.configuration.runs) for row in whole.rows] == [3, 3]
    runs = whole.rows[0].configuration.runs
    (_, alarms), (misses, hits) = sum(np.array(r.record.metrics["test"]["confusion"]) for r in runs)
    assert whole.rows[0].test.mean == pytest.approx(2 * hits / (2 * hits + alarms + misses))
    assert [run.status for run in board.unranked] == ["incomplete", "incomplete"]
    assert seed_commands(whole) == [
        "python -m sentiment_lab -m model=cnn,gru dataset.folds=3 dataset.fold=0,1,2 seed=1,2,3"
    ]


def test_folds_of_an_edited_file_are_not_mixed(tmp_path):
    make_folds(tmp_path, "cnn", folds=[0, 1])
    make_folds(tmp_path, "cnn", start=7)
    blocks = leaderboard([tmp_path]).blocks
    folders = [[run.folder.name[2] for run in block.rows[0].configuration.runs] for block in blocks]
    assert folders == [["0", "1"], ["2", "3", "4"]]


def edit(run, **changes):
    record = json.loads((run / "run.json").read_text())
    (run / "run.json").write_text(json.dumps(record | changes))


@pytest.mark.parametrize(
    "damage",
    [
        lambda run: (run / "run.json").write_text('{"format": 1, "sta'),
        lambda run: (run / "run.json").write_text("[]"),
        lambda run: edit(run, format=99),
        lambda run: edit(run, settings=None),
        lambda run: edit(run, metrics={}),
        lambda run: edit(run, labels=["other", "names"]),
        lambda run: edit(run, rows={"val": 1, "test": 1}),
        lambda run: (run / "predictions.parquet").unlink(),
        lambda run: (run / "predictions.parquet").write_bytes(b"PAR1"),
    ],
)
def test_a_damaged_run_is_listed_and_the_others_ranked(tmp_path, damage):
    make_run(tmp_path, "cnn")
    damage(damaged := make_run(tmp_path, "gru"))
    assert names(tmp_path) == ["cnn"]
    (listed,) = leaderboard([tmp_path]).unranked
    assert (listed.folder, listed.status) == (damaged, "unreadable")


def test_metric_filter_top_and_group(tmp_path):
    for model, skill in (("cnn", 2.6), ("gru", 2.1)):
        for rate, loss in ((0.001, 0), (0.01, 1.2)):
            make_run(tmp_path, model, 1, skill - loss, {"lr": rate, "widths": [3, 4]})
    everything = only_block(tmp_path)
    assert names(tmp_path, metric="log_loss") == [row.name for row in everything.rows]
    assert names(tmp_path, where=["lr=1e-3", "widths=[3, 4]"]) == ["cnn", "gru"]
    assert names(tmp_path, where=["model=gru,lstm"]) == ["gru lr=0.001", "gru lr=0.01"]
    shown = only_block(tmp_path, top=2).rows
    assert [row.comparison for row in shown] == [row.comparison for row in everything.rows[:2]]
    groups = only_block(tmp_path, group_by="lr").rows
    assert [row.name for row in groups] == ["cnn lr=0.001", "cnn lr=0.01"]
    assert groups[1].stands_for == [row.val.mean for row in everything.rows[2:]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "roc_auc"}, "needs two classes"),
        ({"where": ["modle=cnn"]}, "Did you mean 'model'"),
        ({"where": ["model=cn"]}, "Did you mean 'cnn'"),
        ({"where": ["cnn"]}, "KEY=VALUE"),
        ({"group_by": "modle"}, "Did you mean 'model'"),
        ({"top": 0}, "1 or more"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, options, message):
    make_run(tmp_path, labels=("a", "b", "c"))
    with pytest.raises(UserError, match=message):
        leaderboard([tmp_path], **options)


def test_a_tie_for_best_run_goes_to_the_leaderboards_winner(tmp_path):
    steady = [make_run(tmp_path, "cnn", seed, skill=6) for seed in (1, 2)]
    make_run(tmp_path, "gru", 1, skill=1)
    make_run(tmp_path, "gru", 2, skill=6)
    assert best_run(tmp_path) in steady


def test_best_run_goes_by_validation_among_finished_runs(tmp_path):
    with pytest.raises(UserError, match="no finished run"):
        best_run(tmp_path)
    weak = make_run(tmp_path, "cnn", skill=1, test_skill=3)
    strong = make_run(tmp_path, "gru", skill=2, test_skill=1)
    make_run(tmp_path, "lstm", skill=3, status="failed")
    assert (best_run(tmp_path), best_run(weak)) == (strong, weak)

    other = make_run(tmp_path, dataset="hotels", val=replace(VAL, texts=VAL.texts[::-1]))
    with pytest.raises(UserError, match="different data sets") as raised:
        best_run(tmp_path)
    assert str(strong) in str(raised.value) and str(other) in str(raised.value)
    shutil.rmtree(other)
    assert best_run(tmp_path) == strong
