"""A user's file is the same data set, whether a YAML file or the command line names it."""

import pytest
from reviews import noisy_reviews, write_csv

from sentiment_lab.runs.record import Record, find_runs


def test_a_path_in_an_experiment_file_is_no_built_in_corpus(cli, tmp_path):
    rows = [(text, int(label == "negative")) for text, label in noisy_reviews([20, 200])]
    write_csv(tmp_path / "complaints.csv", rows)
    (tmp_path / "mine/experiment").mkdir(parents=True)
    content = "# @package _global_\ndataset:\n  path: complaints.csv\n"
    (tmp_path / "mine/experiment/own.yaml").write_text(content)
    assert cli("--config-dir=mine", "experiment=own", "model=nbsvm").status == 0
    (run,) = find_runs(tmp_path / "outputs")
    record = Record.read(run)
    assert (record.dataset, record.labels, record.metric) == (
        "complaints.csv",
        ["0", "1"],
        "macro_f1",
    )
    assert "complaints" in run.name


@pytest.mark.parametrize(
    ("word", "remedy"),
    [
        ("model.lr=0.1", "Did you mean 'optimizer.lr'?"),
        ("trainer=gpu", "trainer.KEY=VALUE"),
        ("trainer.gpus=1", "trainer.accelerator=gpu"),
        ("ckpt_path=x", "resume FOLDER"),
        ("model=nbsvm,cnn", "Add -m to sweep over them.\n"),
    ],
)
def test_a_stock_habit_is_refused_with_what_replaces_it(cli, word, remedy):
    assert remedy in cli(word).err
