import shutil
from dataclasses import replace

import pytest
from fabricated import VAL, make_cross_validated, make_folds, make_run, make_split

from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.leaderboard.verdict import verdict
from sentiment_lab.errors import UserError
from sentiment_lab.runs.record import Record
from sentiment_lab.runs.run import read_runs
from sentiment_lab.runs.selection import best_of, best_run

PERFECT = 9  # a skill that answers every row correctly
CLOSING = {"choices": {"model": "ensemble", "experiment": "auto"}}


def agreed(folder):
    """The run that commands load, once a search and the leaderboard are seen to take it too."""
    chosen, (block,) = best_run(folder), leaderboard([folder]).blocks
    assert best_of(read_runs([folder])[0]).folder == chosen
    assert block.rows[0].folders(block.metric)[0] == chosen
    return chosen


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


def test_the_top_row_gives_its_best_seed_though_another_row_has_a_lucky_one(tmp_path, capsys):
    make_run(tmp_path, "cnn", 1, 1.6, defaults={"ratio_ngrams": 3})
    best = make_run(tmp_path, "cnn", 2, 2.2, defaults={"ratio_ngrams": 3})
    make_run(tmp_path, "gru", 1, 0)
    make_run(tmp_path, "gru", 2, PERFECT)
    assert agreed(tmp_path) == best
    assert f"validation score (cnn+ratios): {best}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"val": make_split(4)}, {}),  # the file grew
        ({"labels": ("bad", "good")}, {}),
        (
            {"val": make_split(4), "dataset": "data", "defaults": {"dataset.path": "/data"}},
            {"dataset": "a.csv", "defaults": {"dataset.path": ["/b.csv", "/data/a.csv"]}},
        ),
        (  # the clocks went back in between
            {"val": make_split(4), "started": "2025-10-26T02:50:00+02:00"},
            {"started": "2025-10-26T02:10:00.250+01:00"},
        ),
    ],
)
def test_only_the_block_with_the_newest_run_competes(tmp_path, capsys, earlier, later):
    make_run(tmp_path, skill=PERFECT, **earlier)
    newest = make_run(tmp_path, skill=1, **later)
    assert best_run(tmp_path) == newest
    assert "Only those of the newest version count" in capsys.readouterr().err


def test_the_newest_run_brings_its_whole_block(tmp_path):
    best = make_run(tmp_path, "cnn", skill=2)
    make_run(tmp_path, "cnn", skill=PERFECT, val=make_split(4))
    make_run(tmp_path, "gru", skill=1)
    assert best_run(tmp_path) == best


def test_runs_that_cross_validated_over_other_folds_do_not_compete(tmp_path):
    rows = make_split(60)
    make_cross_validated(tmp_path, "cnn", rows, PERFECT, settings={"dataset.split_seed": 0})
    newest = make_cross_validated(tmp_path, "cnn", rows, 1, settings={"dataset.split_seed": 1})
    assert best_run(tmp_path) == newest


def test_folds_compete_pooled_and_a_folds_model_is_called_that(tmp_path, capsys):
    for fold, skill in enumerate((0, PERFECT, 0)):
        make_folds(tmp_path, "gru", folds=[fold], skill=skill, metric="f1")
    make_folds(tmp_path, "cnn", skill=2, metric="f1")
    assert Record.read(agreed(tmp_path)).model == "cnn"
    note = capsys.readouterr().err
    assert "a fold's model" in note and "best run" not in note


def test_of_tied_trials_the_first_wins_whichever_started_first(tmp_path):
    trials = [
        make_run(tmp_path, "cnn", 1, PERFECT, {"lr": rate}, scored=False, started=started)
        for rate, started in ((3, "2025-01-02"), (1, "2025-01-03"), (2, "2025-01-01"))
    ]
    assert agreed(tmp_path) == trials[0]


def test_of_tied_trials_the_one_that_the_search_scored_wins(tmp_path):
    trials = [make_run(tmp_path, "cnn", 1, PERFECT, {"lr": at}, scored=at == 1) for at in range(3)]
    assert agreed(tmp_path) == trials[1]


def test_a_recipes_ensemble_stands_in_for_its_runs_and_for_no_others(tmp_path, capsys):
    recipe = tmp_path / "auto"
    make_run(recipe, "cnn", skill=PERFECT)
    ensemble = make_run(recipe, "ensemble", skill=1.5, **CLOSING)
    assert best_run(recipe) == best_of(read_runs([recipe])[0]).folder == ensemble
    assert "the ensemble that experiment=auto chose" in capsys.readouterr().err
    assert "chose the ensemble (#2)" in verdict(leaderboard([recipe]).blocks[0])

    make_run(tmp_path, "gru", skill=0.5)
    assert best_run(tmp_path) == ensemble
    outsider = make_run(tmp_path, "lstm", skill=2.5)
    assert best_run(tmp_path) == outsider
    assert "predict takes lstm" in verdict(leaderboard([tmp_path]).blocks[0])
