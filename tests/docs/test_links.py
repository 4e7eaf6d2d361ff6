"""Every relative link of the README and the manual leads to a file, and to a heading in it."""

import re

import pytest
from docs.pages import ROOT, name_of

MANUAL = sorted(ROOT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def links(page):
    """Each relative link's file and anchor."""
    for link in re.findall(r"\]\(([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if not re.match(r"\w+:", link):
            path, _, anchor = link.partition("#")
            yield (page.parent / (path or page.name)).resolve(), anchor


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize("page", [*sorted(ROOT.glob("*.md")), *MANUAL], ids=name_of)
def test_every_link_resolves(page):
    assert broken(page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# Why `a=b`?\n```sh\n# comment\n```\n"
        "[1](#why-ab) [2](page.md#comment) [`3`](gone.md) [4](https://example.org) `[5](code)`"
    )
    assert broken(page) == ["page.md#comment", "gone.md#"]


def test_the_front_page_lists_every_page():
    front = ROOT / "docs/README.md"
    listed = {file for file, _ in links(front)}
    assert [page.name for page in MANUAL if page != front and page.resolve() not in listed] == []
