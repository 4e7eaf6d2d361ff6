"""Tables for a paper: --pivot, --baseline, --over, LaTeX and Markdown."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
from fabricated import LABELS, answers, make_run, make_seeds, make_split
from markdown_it import MarkdownIt

from sentiment_lab.runs.predictions import write_predictions

ODD = r"[a_b] 5% & #1 $x^2~{y}\z <|> --* é"
CORPUS = make_split(1000)


@pytest.fixture
def compare(tmp_path, cli):
    def run(*arguments):
        outcome = cli("compare", tmp_path, *arguments)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out) if "json" in arguments else outcome.out

    return run


@pytest.fixture
def grid(tmp_path):
    """Three models on two data sets, but for one cell."""
    for dataset, start in ((ODD, 0), ("tweets", 2000)):
        rows = {"val": make_split(300, start), "test": make_split(600, start + 300)}
        for model, skill in (("gru", 2), ("my_cnn", 1.9), ("a&b", 0.8))[: 2 if start else 3]:
            make_seeds(tmp_path, model, skill, dataset=dataset, **rows)


def shown(row):
    mark = "*" if (row["p_value"] or 1) < 0.05 else ""
    return f"{100 * row['test']:.1f} ± {100 * row['test_sd']:.1f}{mark}"


def latex_rows(latex):
    rows = [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if " & " in line]
    bare = re.compile(r"\\textbf|\\rlap|[{}\\]")
    return [[bare.sub("", cell.replace(r"$\pm$", "±")) for cell in row] for row in rows]


def test_a_pivots_figures_are_those_of_the_json_in_every_format(grid, compare):
    rows = compare("--format", "json")
    cells = {(row["model"], row["dataset"]): shown(row) for row in rows}
    expected = [
        [model, *(cells.get((model, dataset), "–") for dataset in (ODD, "tweets"))]
        for model in ("gru", "my_cnn", "a&b")
    ]
    assert expected[2][1].endswith("*") and not expected[1][1].endswith("*")
    _, *found = latex_rows(compare("--pivot", "--format", "latex").replace("& --", "& –"))
    assert sorted(found) == sorted(expected)
    page = MarkdownIt().enable("table").render(compare("--pivot", "--format", "markdown"))
    assert page.count("<strong>") == 2 and page.count("<tr>") == 4
    table = compare("--pivot")
    for cell in cells.values():
        assert f">{cell}</td>" in re.sub("</?strong>", "", page) and cell in table
    lines = csv.DictReader(io.StringIO(compare("--pivot", "--format", "csv")))
    tweets = {line["model"]: float(line["tweets"]) for line in lines if line["tweets"]}
    assert tweets == {row["model"]: row["test"] for row in rows if row["dataset"] == "tweets"}


def test_a_blocks_latex_has_the_figures_of_the_json(grid, compare):
    found = [row for row in latex_rows(compare("--format", "latex")) if row[0] != "model"]
    assert [(row[0], row[2], row[3]) for row in found] == [
        (row["model"], f"{100 * row['val']:.1f}", shown(row)) for row in compare("--format", "json")
    ]


def test_latex_escapes_every_sign(grid, compare):
    header = next(
        line for line in compare("--pivot", "--format", "latex").splitlines() if "tweets" in line
    )
    assert header.split(" & ")[1] == (
        r"{[}a\_b{]} 5\% \& \#1 \$x\textasciicircum{}2\textasciitilde{}\{y\}\textbackslash{}z "
        r"\textless{}\textbar{}\textgreater{} -{}-{*} é"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_compiles_without_any_package(grid, compare, tmp_path):
    make_run(tmp_path, ODD, scored=False)
    tables = compare("--format", "latex") + compare("--pivot", "--format", "latex")
    document = rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout.decode(errors="replace")


def test_a_pivot_names_swept_settings_and_not_those_that_follow_the_data(tmp_path, compare):
    for dataset, start in (("a", 0), ("b", 2000)):
        shared = {"dataset": dataset, "val": make_split(50, start), "defaults": {"length": start}}
        make_run(tmp_path, "nbsvm", **shared)
        for embedding in ("glove", "random"):
            make_run(tmp_path, "cnn", settings={"embedding": embedding}, **shared)
    lines = list(csv.DictReader(io.StringIO(compare("--pivot", "--format", "csv"))))
    names = {line["model"] for line in lines if line["a"] and line["b"]}
    assert names == {"nbsvm", "cnn (embedding=glove)", "cnn (embedding=random)"}
    assert compare("--pivot", "--group-by", "model", "--format", "csv").count("\n") == 3


def test_a_baseline_is_what_the_others_are_tested_against(grid, compare, cli, tmp_path):
    rows = [
        row for row in compare("--baseline", "a&b", "--format", "json") if row["dataset"] == ODD
    ]
    assert [row["is_reference"] for row in rows] == [False, False, True]
    assert rows[2]["p_value"] is None and max(row["p_value"] for row in rows[:2]) < 0.05
    out = " ".join(compare("--baseline", "a&b", "--top", "1").split())
    assert "a&b is behind gru and my_cnn on test." in out and "3 a&b" in out
    assert "tweets has no a&b, so its best row is the baseline." in out
    assert compare("--baseline", "a&b", "--pivot", "--format", "csv").splitlines()[1][:3] == "a&b"
    assert "Did you mean 'gru'?" in cli("compare", tmp_path, "--baseline", "gry").err


def test_a_verdict_names_the_setting(tmp_path, compare):
    for value, skill in ((1, 2), (2, 1)):
        options = {"defaults": {"follows": value}, "depends_on_seed": False}
        make_run(tmp_path, "nbsvm", 1, skill, {"min_count": value}, **options)
    assert "nbsvm (min_count=1) is ahead of nbsvm (min_count=2)." in compare()


def test_runs_on_several_splits_are_pooled(tmp_path, compare, cli):
    random, tests = np.random.default_rng(0), {"cnn": [], "gru": []}
    known = {
        m: answers(CORPUS, skill, random) for m, skill in (("cnn", 1.5), ("gru", 1), ("late", 1))
    }
    for split_seed in range(5):
        val, test, _ = np.split(random.permutation(len(CORPUS)), [200, 800])
        shared = {"val": CORPUS.take(val), "test": CORPUS.take(test)}
        shared["training"] = {"chosen": {"penalty": split_seed}}  # it follows the training rows
        for model in tests if split_seed else known:
            run = make_run(tmp_path, model, settings={"dataset.split_seed": split_seed}, **shared)
            own = {"val": known[model].take(val), "test": known[model].take(test)}
            write_predictions(run, LABELS, own)
            tests.get(model, []).append((own["test"].truth == own["test"].predicted).mean())
    assert len({row["block"] for row in compare("--format", "json")}) == 5
    late, cnn, gru = sorted(
        compare("--over", "dataset.split_seed", "--format", "json"), key=lambda row: row["splits"]
    )
    assert (late["model"], late["splits"], cnn["block"]) == ("late", 1, "reviews (5 splits)")
    for row in (cnn, gru):
        own = tests[row["model"]]
        assert (row["test"], row["test_sd"]) == pytest.approx((fmean(own), np.std(own, ddof=1)))
        assert (len(row["runs"]), row["settings"]) == (5, {})
    of_all_rows = 2 * 1.96 * np.sqrt(cnn["test"] * (1 - cnn["test"]) / len(CORPUS))
    assert 1 < (cnn["test_high"] - cnn["test_low"]) / of_all_rows < 1.5 and gru["p_value"] < 0.05
    assert "dataset.split_seed" in cli("compare", tmp_path, "--over", "split_seed").err


def test_slice_columns_do_not_part_a_rows_seeds(tmp_path, compare):
    make_run(tmp_path, seed=1)
    make_run(tmp_path, seed=2, settings={"dataset.slice_columns": ["shop"]})
    assert [row["seeds"] for row in compare("--format", "json")] == [2]


def test_ratings_rank_by_the_lowest_error_which_is_no_percentage(trained, targets, cli):
    runs = [
        trained("model=nbsvm", *targets["ratings"], *more) for more in ([], ["dataset.limit=6"])
    ]
    best, worst = json.loads(cli("compare", *runs, "--format", "json").out)
    assert best["metric"] == "mae" and best["val"] < worst["val"]
    out = cli("compare", *runs).out
    assert "mae (lower is better)" in out and f"{worst['test']:.3f}" in out
    assert "(dataset.limit=null) is ahead of" in " ".join(out.split())
    assert "have no micro_f1" in cli("compare", *runs, "--metric", "micro_f1").err
    assert cli("report", *runs).status == 0
    assert "test mae (lower is better)" in Path("report.html").read_text("utf-8")

    unordered = trained("model=nbsvm", targets["ratings"][0], "dataset.ordered=false")
    rows = json.loads(cli("compare", *runs, unordered, "--format", "json").out)
    assert [row["metric"] for row in rows] == ["accuracy"] * 3
