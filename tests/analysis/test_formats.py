import csv
import io
import json
import subprocess
import sys

import pytest
from fabricated import make_run
from markdown_it import MarkdownIt
from rich.cells import cell_len

from sentiment_lab.analysis.leaderboard.formats import to_frame
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.cli.main import main
from sentiment_lab.runs.record import Record

ODD = "=1+1 |<b>[x](y)*z*\x1b[31m"


@pytest.fixture
def compare(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        assert main(["compare", str(tmp_path), *arguments]) == 0
        return capsys.readouterr()

    return run


def test_json_csv_and_the_frame_hold_the_same_rows(tmp_path, compare):
    for seed in (1, 2):
        make_run(tmp_path, "cnn", seed, 1.0, {"metric": "f1"})
        make_run(tmp_path, "gru", seed, 2.0, {"metric": "accuracy"})
    rows = json.loads(compare("--format", "json").out)
    assert [(row["dataset"], row["model"], len(row["runs"])) for row in rows] == [
        ("reviews", "gru", 2),
        ("reviews", "cnn", 2),
    ]
    assert rows[0]["p_value"] is None and 0 < rows[1]["p_value"] < 0.05
    lines = list(csv.DictReader(io.StringIO(compare("--format", "csv").out)))
    frame = to_frame(leaderboard([tmp_path]))
    assert list(frame.columns) == list(lines[0])
    assert list(frame["settings.metric"]) == ["accuracy", "f1"]
    tests = [row["test"] for row in rows]
    assert [float(line["test"]) for line in lines] == list(frame["test"]) == tests


def test_the_fullest_table_fits_80_columns(tmp_path, compare):
    for model in ("naive_bayes", "transformer"):
        for seed in (1, 2, 3)[: 1 if model == "transformer" else 3]:
            settings = {"optimizer.lr": len(model) / 7, "model.name": model + "数据" * 30}
            run = make_run(tmp_path, model, seed, settings=settings, command="train")
            record = Record.read(run)
            record.metrics["test_unseen"] = {"accuracy": 0.712}
            record.write(run)
    out = compare().out
    prose = [line for line in out.splitlines() if "python -m" not in line]  # commands stay whole
    assert max(map(cell_len, prose)) <= 80
    assert "unseen" in out and "71.2" in out
    assert "model.name=transformer" in out
    assert "† One seed" in out and "seed=1,2,3" in out


def test_readers_see_the_ratios_and_programs_the_model(tmp_path, compare):
    make_run(tmp_path, "cnn", skill=2, defaults={"ratio_ngrams": 3})
    make_run(tmp_path, "nbsvm", skill=1)
    for out in (compare().out, compare("--format", "markdown").out):
        assert out.count("cnn+ratios") == 2  # in its row and in the verdict
        assert "+ratios: also reads Naive Bayes" in out
    assert json.loads(compare("--format", "json").out)[0]["model"] == "cnn"
    assert next(csv.DictReader(io.StringIO(compare("--format", "csv").out)))["model"] == "cnn"
    assert "+ratios" not in compare("--where", "model=nbsvm").out


def test_folders_come_in_the_order_of_rows_and_of_seeds(tmp_path, compare, monkeypatch):
    worst = make_run(tmp_path, "gru", 1, 0.5)
    second, best = make_run(tmp_path, "cnn", 1, 1.5), make_run(tmp_path, "cnn", 2, 2.5)
    assert compare("--format", "paths").out.splitlines() == [str(best), str(second), str(worst)]
    monkeypatch.chdir(tmp_path.parent)
    out = compare().out
    assert f"Folders in {tmp_path.name}:" in out
    assert f"  #1 {best.name} and 1 more\n  #2 {worst.name}\n" in out


def test_grouping_shows_each_value_with_its_mean(tmp_path, compare):
    runs = [make_run(tmp_path, m, settings={"embedding": e}) for m in ("a", "b") for e in "xy"]
    scores = [Record.read(run).metrics["val"]["accuracy"] for run in runs[::2]]
    expected = [f"{100 * score:.1f}" for score in (max(scores), sum(scores) / 2, min(scores))]
    lines = compare("--group-by", "embedding").out.splitlines()
    assert ["x", "2", *expected] in [line.split() for line in lines]


def test_runs_that_did_not_finish_are_listed_apart_from_the_result(tmp_path, compare):
    failed = make_run(tmp_path, "gru", status="failed", error="The loss became NaN")
    running = make_run(tmp_path, "lstm", status="running")
    make_run(tmp_path, "mlp", status="pruned")
    out, err = compare("--format", "json")
    assert json.loads(out) == []
    for part in (f"failed: {failed}", "became NaN", f"running: {running}", "pruned trials: 1"):
        assert part in err


def test_a_users_words_stay_text(tmp_path, compare):
    for value in (ODD, "plain"):
        make_run(tmp_path, settings={"note": value}, dataset=ODD, command="train")
    shown = ODD.replace("\x1b", "\\x1b")
    assert "\x1b" not in compare().out
    line = next(csv.DictReader(io.StringIO(compare("--format", "csv").out)))
    assert line["dataset"] == f"'{shown}"
    assert json.loads(compare("--format", "json").out)[0]["dataset"] == ODD
    page = MarkdownIt().enable("table").render(compare("--format", "markdown").out)
    assert f">{shown.replace('<b>', '&lt;b&gt;')}</td>" in page


def test_an_empty_folder_is_an_error(tmp_path, capsys):
    assert main(["compare", str(tmp_path)]) == 1
    assert "There are no runs under" in capsys.readouterr().err


def test_light_commands_import_nothing_heavy(tmp_path):
    make_run(tmp_path, "cnn")
    make_run(tmp_path, "gru")
    program = """
import pathlib, sys
from sentiment_lab.runs.selection import best_run
best_run(pathlib.Path("."))
assert not {"pyarrow", "scipy"} & set(sys.modules)
from sentiment_lab.cli.main import main
assert main(["compare", "."]) == main(["report", "."]) == 0
assert not {"torch", "pandas", "sklearn", "scipy.stats"} & set(sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
