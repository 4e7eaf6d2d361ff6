import json

import numpy as np
import pytest
from fabricated import make_cross_validated, make_folds, make_run, make_seeds, make_split

from sentiment_lab.analysis.leaderboard.figures import caption, facts, footnotes
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.leaderboard.verdict import seed_commands, verdict
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record


def only_block(folder, **options):
    (block,) = leaderboard([folder], **options).blocks
    return block


def names(folder, **options):
    return [f"{row.title} {row.details}".strip() for row in only_block(folder, **options).rows]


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


def test_settings_show_where_they_differ_among_the_rows_that_have_them(tmp_path):
    cnn = {"model.num_filters": 100, "optimizer.lr": 0.001, "batch_size": 64, "min_count": 2}
    gru = {"model.hidden_size": 64, "optimizer.lr": 0.003, "batch_size": 64, "min_count": 2}
    make_run(tmp_path, "cnn", skill=2.5, defaults=cnn)
    make_run(tmp_path, "nbsvm", skill=2.0, defaults={"model.C": 1, "min_count": 2})
    make_run(tmp_path, "gru", skill=1.5, defaults=gru)
    assert names(tmp_path) == ["cnn optimizer.lr=0.001", "nbsvm", "gru optimizer.lr=0.003"]


def test_a_null_setting_shows_what_it_came_to(tmp_path):
    make_run(tmp_path, skill=2.5, settings={"embedding": "random", "embedding.dim": 100})
    for skill, name, dim, own in ((2, "glove", 50, {}), (1, "word2vec", 200, {"embedding.lr": 1})):
        settings = {"embedding": name, "embedding.dim": None, "metric": None, **own}
        chosen = {"chosen": {"embedding.dim": dim}}
        make_run(tmp_path, skill=skill, settings=settings, training=chosen)
    assert names(tmp_path) == [
        "cnn embedding=random embedding.dim=100",
        "cnn embedding=glove embedding.dim=50",
        "cnn embedding=word2vec embedding.dim=200",
    ]


def test_a_setting_that_only_one_row_adds_shows_readably(tmp_path):
    step = {"_target_": "torch.optim.lr_scheduler.StepLR", "_partial_": True, "gamma": 1 / 3}
    shared = {"trainer.devices": 1, "optimizer.schedule": "linear"}
    make_run(tmp_path, "cnn", 1, 2, {"trainer.gradient_clip_val": 1}, defaults=shared)
    make_run(tmp_path, "gru", 1, 1, {"optimizer.schedule": step}, defaults=shared)
    assert names(tmp_path) == [
        "cnn optimizer.schedule=linear trainer.gradient_clip_val=1",
        "gru optimizer.schedule=StepLR(gamma=0.3333)",
    ]


def test_loggers_show_but_part_no_seeds_and_neither_do_tags_notes_or_refit(tmp_path):
    make_run(tmp_path, "cnn", 1, 2, defaults={"tags": [], "notes": None, "refit": False})
    second = make_run(tmp_path, "cnn", 2, 2, {"tags": ["a"], "notes": "Again", "refit": True})
    for seed in (1, 2):  # nor does what was left of a budget
        make_run(tmp_path, "gru", seed, 1, training={"chosen": {"trainer.max_time": seed}})
    assert names(tmp_path) == ["cnn", "gru"]
    edit(second, choices=Record.read(second).choices | {"logger": "mlflow"})
    assert names(tmp_path) == ["cnn logger=[csv,mlflow]", "gru logger=csv"]


def test_runs_of_an_edited_class_are_not_seeds_of_one_row(tmp_path):
    make_run(tmp_path, "mine", 1, 2.5, code={"mine.Net": "aaaaaaaa"})
    make_run(tmp_path, "mine", 2, 1.5, code={"mine.Net": "bbbbbbbb"})
    make_run(tmp_path, "yours", 1, 0.5, code={"yours.Net": "cccccccc"})
    assert names(tmp_path) == ["mine code=aaaaaa", "mine code=bbbbbb", "yours"]


def test_folds_stay_one_row_though_a_null_comes_out_differently_in_each(tmp_path):
    for fold in range(3):
        make_folds(tmp_path, "cnn", folds=[fold], training={"chosen": {"min_count": fold}})
    (row,) = only_block(tmp_path).rows
    assert len(row.configuration.runs) == 3


def test_runs_that_cross_validated_by_themselves_count_each_row_once(tmp_path):
    rows = make_split(200)
    runs = [
        make_cross_validated(tmp_path, name, rows, skill) for name, skill in [("a", 2), ("b", 1)]
    ]
    block = only_block(tmp_path)
    top, recorded = facts(block, block.rows[0]), Record.read(runs[0]).metrics
    assert (top["runs"], top["folds"]) == ([str(runs[0])], 5)
    for split in ("val", "test"):
        interval = [top[f"{split}_low"], top[f"{split}_high"]]
        assert interval == pytest.approx(recorded[split]["intervals"]["accuracy"])
    assert "200 rows, cross-validated in 5 folds" in caption(block)
    assert any("flattered" in note for note in footnotes(block, {}, None))


def test_conditions_compare_numbers_and_find_tags(tmp_path):
    for model, skill, rate, tags in (
        ("a", 3, 1e-4, ["old"]),
        ("b", 2, 1e-3, ["old", "final"]),
        ("c", 1, 1e-2, []),
    ):
        chosen = {"chosen": {"lr": rate}}
        make_run(tmp_path, model, 1, skill, {"lr": None}, training=chosen, tags=tags)
    make_run(tmp_path, "d", skill=0.1)

    def kept(*where):
        return "".join(row.model for row in only_block(tmp_path, where=where).rows)

    assert [kept(f"lr{sign}1e-3") for sign in ("<", "<=", ">", ">=")] == ["a", "ab", "c", "bc"]
    assert [kept("tags=old"), kept("tags=final,x"), kept("tags=old", "lr>1e-4")] == ["ab", "b", "b"]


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
        lambda run: edit(run, started="today"),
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
    assert names(tmp_path, metric="log_loss") == names(tmp_path)
    assert names(tmp_path, where=["lr=1e-3", "widths=[3, 4]"]) == ["cnn", "gru"]
    assert names(tmp_path, where=["model=gru,lstm"]) == ["gru lr=0.001", "gru lr=0.01"]
    shown = only_block(tmp_path, top=2).rows
    assert [row.comparison for row in shown] == [row.comparison for row in everything.rows[:2]]
    groups = only_block(tmp_path, group_by="lr").rows
    assert [row.name for row in groups] == ["cnn (lr=0.001)", "cnn (lr=0.01)"]
    assert groups[1].stands_for == [row.val.mean for row in everything.rows[2:]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"metric": "roc_auc"}, "needs two classes"),
        ({"where": ["modle=cnn"]}, "Did you mean 'model'"),
        ({"where": ["model=cn"]}, "Did you mean 'cnn'"),
        ({"where": ["cnn"]}, "KEY=VALUE"),
        ({"where": ["seed>one"]}, "needs one number"),
        ({"where": ["tags=final"]}, "No finished run has tags=final"),
        ({"group_by": "modle"}, "Did you mean 'model'"),
        ({"top": 0}, "1 or more"),
    ],
)
def test_a_wrong_option_is_named(tmp_path, options, message):
    make_run(tmp_path, labels=("a", "b", "c"))
    with pytest.raises(UserError, match=message):
        leaderboard([tmp_path], **options)
