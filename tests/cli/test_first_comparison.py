"""Runs the commands of docs/first-comparison.md in turn, with quick models and small files."""

import re
import shlex
from pathlib import Path

from reviews import make_reviews, write_csv

PAGE = (Path(__file__).parents[2] / "docs/first-comparison.md").read_text(encoding="utf-8")
SMALLER = {
    "model=cnn,gru,nbsvm": "model=naive_bayes,nbsvm",
    "dataset=tweets": "dataset.path=a.csv",
    "dataset=tweets,rotten_tomatoes": "dataset.path=a.csv,b.csv",
}


def test_the_guide_ends_in_a_report_and_a_table_for_a_paper(cli, tmp_path):
    for seed, name in enumerate("ab"):
        write_csv(tmp_path / f"{name}.csv", make_reviews(500, seed=seed))
    commands = "".join(re.findall(r"(?s)```sh\n(.*?)```", PAGE)).replace("\\\n", "").splitlines()
    for command in commands:
        words = shlex.split(command.removeprefix("python -m sentiment_lab"))
        outcome = cli(*(SMALLER.get(word, word) for word in words))
        assert outcome.status == 0, outcome.err
    assert (tmp_path / "report.html").exists()
    assert r"\begin{table}" in outcome.out and outcome.out.count("(5 splits)") == 2
