"""Follows the README and each page of the manual. reader.py names the commands that do not run."""

import re
import tomllib

import pytest
from docs.pages import PAGES, ROOT, blocks, name_of

OTHERS = [page for page in PAGES if blocks(page) and page != ROOT / "docs/hydra.md"]


@pytest.mark.parametrize("page", OTHERS, ids=name_of)
def test_every_command_succeeds(page, reader):
    list(reader.follow(page))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_targets_benchmarks_and_extras_that_it_names_exist(page):
    text, project = page.read_text("utf-8"), tomllib.loads((ROOT / "pyproject.toml").read_text())
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    assert {*re.findall(r"(?m)(?:`|^)make ([\w-]+)(?=`| ARGS|  |$)", text)} <= {*targets}
    modules = re.findall(r"python -m benchmarks\.(\w+)", text)
    assert {*modules} <= {path.stem for path in ROOT.glob("benchmarks/*.py")}
    extras = ",".join(re.findall(r"pip install -e '\S*\[(\S+)\]'", text))
    assert {*filter(None, extras.split(","))} <= {*project["project"]["optional-dependencies"]}


@pytest.mark.parametrize(
    ("language", "text", "message"),
    [
        ("sh", "python -m sentiment_lab model=nbsvm \\\n    model.c=1", "model.C"),
        ("console", "$ sentiment-lab predict outputs great\npositive", "no folder 'outputs'"),
        ("sh", "python -m sentiment_lab experiment=imdb_best sed=1", "'sed'"),
        ("sh", "sentiment-lab dataset.label_map={1:bad,2:good}", "label_map=1:bad"),  # unquoted
        ("sh", "cat missing.txt | sort", "missing.txt"),
        ("python", "assert len(labels) == 0, 'it ran'", "it ran"),
        ("fish", "ls", "Cannot run fish"),
    ],
)
def test_a_page_that_is_wrong_fails(reader, tmp_path, language, text, message):
    (page := tmp_path / "page.md").write_text(f"```{language}\n{text}\n```\n")
    with pytest.raises(AssertionError, match=message):
        list(reader.follow(page))
