"""The report, used in a browser as a reader would."""

import csv
import re
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from browser import colour, contrast, visit
from fabricated import make_run, make_split
from playwright.sync_api import expect

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.report.page import write_report
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.runs.predictions import read_predictions, write_predictions
from sentiment_lab.runs.rows import write_splits

MARKUP = "</script><img src=x onerror=alert(1)><a href='x'>酒店</a>"
LABELS = ("<b>差</b>", "<i>ok", "好", "very positive", "somewhat negative", *"abcdefg")
START = f"={MARKUP}\nsecond line\n" + "long " * 200
SHOPS = ["<u>north", "south", "west"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """A sweep of two settings on twelve classes, whose best row fails in one shop."""
    folder = tmp_path_factory.mktemp("sweep")
    splits = [make_split(300, start, len(LABELS), text=START) for start in (0, 300, 600)]
    columns = {"shop": SHOPS * 100, "sold:day": [f"2025-03-0{1 + at // 60}" for at in range(300)]}
    train, val, test = (replace(split, columns=columns) for split in splits)
    corpus = Corpus("reviews", LABELS, train, val, test, slice_columns=tuple(columns))
    shared = {"val": val, "test": test, "labels": LABELS, "dataset": MARKUP, "command": "train"}
    shared |= {"audit": audit(corpus), "defaults": {"dataset.slice_columns": list(columns)}}
    for skill, rate, note in ((3, 1e-5, MARKUP), (2, 3e-3, "plain"), (1, 0.2, "plain")):
        settings = {"optimizer.lr": rate, "note": note}
        write_splits(make_run(folder, "cnn", 1, skill, settings, **shared), corpus)
    best = leaderboard([folder]).blocks[0].chosen.folder
    answers = read_predictions(best, LABELS)
    order = np.arange(300)
    order[::3] = np.random.default_rng(0).permutation(order[::3])
    answers["test"] = replace(answers["test"].take(order), ids=test.ids, truth=test.targets)
    write_predictions(best, LABELS, answers)
    make_run(folder, "mlp", status="failed", error=MARKUP)
    write_report([folder], folder / "report.html")
    return (folder / "report.html").as_uri(), answers["test"], test


@pytest.fixture(scope="module")
def opened(browser, report):
    with visit(browser, report[0]) as seen:
        seen.page.wait_for_selector("body[data-drawn]", timeout=120_000)
        yield seen


@pytest.fixture
def page(opened):
    yield opened.page
    assert opened.errors == []


def test_it_draws_every_plot_offline_and_a_users_words_stay_text(page, opened, report):
    assert page.locator("figure h4").all_inner_texts() == [
        "Learning curves",
        "Loss",
        "Score against training time",
        "Score against note",
        "Score against optimizer.lr",
        "ROC",
        "Precision and recall",
        "Reliability",
        "Accuracy by text length",
        "Score by sold:day",
    ]
    for figure in page.locator("figure").all():
        assert figure.locator(".trace path").count() >= 3
    for place in ("h2", ".mistakes .text", ".suspects .text", "#unranked", ".leaderboard"):
        assert MARKUP in page.locator(place).first.inner_text()
    assert MARKUP in page.locator(".xtick").all_text_contents()
    for place in (".confusion", ".per-class", ".audit"):
        assert LABELS[0] in page.locator(place).first.inner_text()
    assert page.locator("main img, main a:not(nav a), main u").count() == 0
    assert opened.requests == [report[0]]


def test_the_leaderboard_sorts(page):
    ranks = page.locator(".leaderboard td:first-child")
    for heading, order in (("val", "321"), ("val", "123"), ("optimizer.lr", "123")):
        page.locator(".leaderboard button").get_by_text(heading, exact=True).click()
        assert ranks.all_inner_texts() == list(order)


def test_a_click_in_a_legend_hides_the_model_and_a_saved_plot_follows(page):
    roc, entry = page.locator("figure", has_text="ROC"), page.locator("[data-series='#2 cnn']")
    expect(roc.locator(".js-line")).to_have_count(4)
    entry.first.click()
    expect(roc.locator(".js-line")).to_have_count(3)
    expect(entry.last).to_have_attribute("aria-pressed", "false")
    with page.expect_download() as saved:
        roc.get_by_text("Save as SVG").click()
    words = list(ElementTree.parse(saved.value.path()).getroot().itertext())
    assert saved.value.suggested_filename.endswith(".svg") and "false positive rate" in words
    assert [word[:6] for word in words if word.startswith("#")] == ["#1 cnn", "#3 cnn"]
    entry.last.press("Enter")
    expect(roc.locator(".js-line")).to_have_count(4)
    assert page.get_by_text("Save as SVG").count() == page.locator("figure").count()


def test_the_class_chooser_has_every_class(page):
    roc = page.locator("figure", has_text="ROC")
    assert roc.locator("option").all_inner_texts() == list(LABELS)
    before = roc.locator(".js-line").last.get_attribute("d")
    roc.locator("select").select_option(label=LABELS[-1])
    expect(roc.locator(".js-line").last).not_to_have_attribute("d", before)


def test_a_class_or_a_cell_lists_all_its_mistakes_surest_first(page, report):
    _, seen, test = report
    card, scores = page.locator(".mistakes"), page.locator(".classes").first

    def listed():
        while card.get_by_text("Show more").is_visible():
            card.get_by_text("Show more").click()
        return card.locator(".origin").all_inner_texts()

    def origins(wanted):
        order = np.argsort(-seen.probabilities.max(axis=1).round(4)[wanted], kind="stable")
        return [test.origin(row) for row in seen.ids[wanted][order]]

    wrong = seen.truth != seen.predicted
    weakest = np.bincount(seen.truth[wrong]).argmax()
    scores.locator(".per-class tbody button").nth(int(weakest)).click()
    expect(card).to_be_in_viewport()
    expected = origins(wrong & (seen.truth == weakest))
    assert len(expected) > 10 and sorted(listed()) == sorted(expected)
    percents = [float(p) for p in re.findall(r"([\d.]+)%", card.locator("ol").inner_text())]
    assert percents == sorted(percents, reverse=True)
    assert f"{len(expected)} mistakes" in card.inner_text()

    answer = seen.predicted[wrong & (seen.truth == weakest)][0]
    scores.locator(".confusion tbody tr").nth(int(weakest)).locator("td").nth(int(answer)).click()
    assert sorted(listed()) == sorted(origins((seen.truth == weakest) & (seen.predicted == answer)))


def test_two_models_are_set_against_each_other(page):
    pair = page.locator(".disagreements")
    pair.locator("select").first.select_option("2")
    assert "#2 cnn is right" in pair.inner_text() and "#3 cnn on" in pair.inner_text()
    assert pair.locator("li").count() == 10
    pair.locator("select").first.select_option("1")
    assert "Choose two different models" in pair.inner_text() and not pair.locator("li").count()


def test_a_text_keeps_its_lines_and_opens_whole(page):
    first = page.locator(".suspects li").first
    text = first.locator(".text")
    assert text.text_content().startswith(START) and text.locator("[dir=auto]").count() == 3
    assert text.evaluate("text => text.scrollHeight > text.clientHeight")
    first.get_by_text("Show the whole text").click()
    assert text.evaluate("text => text.scrollHeight <= text.clientHeight")


def test_likely_wrong_labels_are_saved_as_a_sheet(page):
    with page.expect_download() as saved:
        page.get_by_text("Save as a sheet").click()
    with saved.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert f"{len(rows)} texts" in page.locator(".suspects .tally").inner_text()
    assert rows[0]["origin"] in page.locator(".suspects .origin").all_inner_texts()
    for row in rows:
        assert row["text"].startswith(f"'{START}")  # a spreadsheet does not run it
        assert row["label"] != row["likely"] and {row["label"], row["likely"]} <= set(LABELS)


def test_the_failing_slice_is_named(page, report):
    shops = page.locator(".slices", has_text="by shop")
    expect(shops.locator(".finding")).to_contain_text(["worse beyond chance on <u>north."])
    right = (report[1].truth == report[1].predicted)[1::3]
    expect(shops.locator("tr", has_text="south")).to_contain_text(f"100 {100 * right.mean():.1f}")


def test_it_shows_what_can_be_automated(page, report):
    seen = report[1]
    kept = seen.probabilities.max(axis=1) >= 0.95
    cell = page.locator(".automation tbody tr").first.locator("td").nth(1)
    right = (seen.truth == seen.predicted)[kept].mean()
    expect(cell).to_contain_text(f"{kept.mean():.1%} labelled {right:.1%} right")


@pytest.mark.parametrize("scheme", ["dark", "light"])
def test_it_follows_the_colour_scheme(page, scheme):
    page.emulate_media(color_scheme=scheme)
    card = colour(page.locator(".card").first, "backgroundColor")
    assert (max(card) < 64) == (scheme == "dark")
    for place in ("td", ".note", ".bad", ".action"):
        assert contrast(colour(page.locator(place).first), card) >= 4.5
    assert contrast(colour(page.locator(".xtick text").first, "fill"), card) >= 4.5


@pytest.mark.parametrize("width", [390, 1280])
def test_names_and_scores_are_in_view_and_no_labels_collide(page, width):
    page.set_viewport_size({"width": width, "height": 900})
    plot = page.locator("figure", has_text="against optimizer.lr")
    page.wait_for_function(
        "plot => Math.abs(plot.querySelector('svg').clientWidth - plot.clientWidth) < 2",
        arg=plot.locator(".plot").element_handle(),
    )
    page.wait_for_function(f"() => document.documentElement.scrollWidth <= {width}")

    def in_view(element):
        box = element.bounding_box()
        return box["x"] >= 0 and box["x"] + box["width"] <= width - 10

    table = page.locator(".leaderboard")
    name, test = table.locator("td.pinned").first, table.get_by_text("test", exact=True)
    table.evaluate("table => table.parentElement.scrollTo(0, 0)")
    assert in_view(name) and in_view(test)
    table.evaluate("table => table.parentElement.scrollTo(9999, 0)")
    assert in_view(name) and ("optimizer.lr=" in name.inner_text()) == (width == 390)
    assert in_view(page.locator(".per-class td:last-child").first)
    ticks = [tick.bounding_box() for tick in plot.locator(".xtick text").all()]
    assert len(ticks) >= 3 and all(a["x"] + a["width"] < b["x"] for a, b in pairwise(ticks))


def test_after_back_a_chooser_and_its_list_agree(page):
    page.locator(".mistakes select").first.select_option("2")
    page.goto("about:blank")
    page.go_back()
    page.wait_for_selector("body[data-drawn]", timeout=120_000)
    chosen = page.locator(".mistakes option:checked").first.inner_text()[:6]
    assert chosen in page.locator(".mistakes li").first.inner_text()


def test_multi_label_mistakes_are_listed_by_the_label_missed(browser, train_anew, targets):
    sweep = train_anew("-m", "model=nbsvm,naive_bayes", "dataset.limit=12", *targets["labels"])
    best = leaderboard([sweep]).blocks[0].chosen
    seen = read_predictions(best.folder, tuple(best.record.labels))["test"]
    missed = (seen.truth & ~seen.predicted).sum(axis=0)
    with visit(browser, (sweep / "report.html").as_uri()) as opened:
        page, tally = opened.page, opened.page.locator(".mistakes .tally")
        page.wait_for_selector("body[data-drawn]", timeout=120_000)
        expect(tally).to_contain_text(f"{(~seen.right).sum()} mistakes")
        page.locator(".per-class tbody button").nth(int(missed.argmax())).click()
        expect(tally).to_contain_text(f"{missed.max()} mistake")
        assert page.locator(".mistakes li").count() == min(missed.max(), 10) > 0
        assert "micro F1" in page.locator(".classes").first.inner_text()
        assert opened.errors == []


def test_a_recipes_page_opens_on_its_ensemble_and_lists_its_parts(browser, tmp_path):
    for rate in range(12):  # more than are shown in detail, and all ahead of the ensemble
        make_run(tmp_path, "cnn", 1, 3, {"lr": rate}, scored=False)
    closing = {"choices": {"model": "ensemble", "experiment": "auto"}, "test_skill": 9}
    make_run(tmp_path, "ensemble", skill=1, **closing)
    write_report([tmp_path], tmp_path / "report.html")
    with visit(browser, (tmp_path / "report.html").as_uri()) as seen:
        page = seen.page
        expect(page.locator(".mistakes option:checked").first).to_contain_text("#13 ensemble")
        # Its far better test score is not drawn among the others' validation scores.
        dots = [dot.bounding_box()["x"] for dot in page.locator(".range .dot").all()]
        assert dots[-1] == min(dots)
        page.get_by_role("link", name="Mistakes").click()
        expect(page.get_by_role("heading", name="Mistakes")).to_be_in_viewport()
