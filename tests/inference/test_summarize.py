import csv
import json
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from browser import visit
from reviews import CUES, in_chinese, make_reviews, mixed_reviews, noisy_reviews, nonce, write_csv

import sentiment_lab
from sentiment_lab.inference.inputs import from_texts
from sentiment_lab.inference.summary import phrases
from sentiment_lab.inference.summary.stream import summarize
from sentiment_lab.scoring.shares import Correction

HOSTILE = "<img src=x onerror=alert(1)>\x1b[2J"


def write_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def negative(group):
    return group["shares"]["negative"]


@pytest.fixture(scope="module")
def fallible(tmp_path_factory):
    """A run that is right four times in five."""
    folder = tmp_path_factory.mktemp("fallible")
    path = write_csv(folder / "old.csv", noisy_reviews([2500, 2500]))
    return sentiment_lab.train(f"model=naive_bayes dataset.path={path} output_dir={folder}")


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    """Of one shop's texts 10% are negative, and of the other's 90%."""
    rows = [
        (text, shop, f"2025-03-{3 + row % 21:02} 10:00")
        for seed, (shop, counts) in enumerate(
            {"calm": [150, 1350], HOSTILE: [1350, 150]}.items(), 1
        )
        for row, (text, _) in enumerate(noisy_reviews(counts, seed))
    ]
    path = tmp_path_factory.mktemp("shops") / "new.csv"
    return write_table(path, ["text", "Shop", "at"], [*rows, (" ", "calm", "")])


@pytest.fixture
def summary(cli):
    def groups_and_notes(run, path, *words):
        answer = cli("summarize", run, "--input", path, "--format", "json", *words)
        return json.loads(answer.out), answer.err

    return groups_and_notes


def test_shares_are_corrected_for_the_mistakes(summary, fallible, shops):
    groups, notes = summary(fallible, shops, "--by", "shop")
    assert [(each["group"], each["rows"]) for each in groups] == [
        ({"Shop": HOSTILE}, 1500),
        ({"Shop": "calm"}, 1500),
    ]
    for group, true in zip(groups, (0.9, 0.1), strict=True):
        found = negative(group)
        assert found["low"] < true < found["high"] < found["low"] + 0.2
        assert abs(found["estimate"] - true) < abs(group["counted"]["negative"] - true) / 2
        assert sum(each["estimate"] for each in group["shares"].values()) == pytest.approx(1)
    assert "errs alike in every group" in notes and "1,000 held-out rows" in notes
    assert "without a text, left out: 1" in notes


@pytest.mark.parametrize(("held", "texts", "classes"), [(20, 2000, 2), (600, 10, 3), (300, 300, 5)])
def test_intervals_cover(held, texts, classes):
    random = np.random.default_rng(0)

    def answered(shares, rows):
        truth = random.choice(classes, rows, p=shares)
        odds = np.exp(2 * (2 * np.eye(classes)[truth] + random.normal(size=(rows, classes))))
        return truth, odds / odds.sum(axis=1, keepdims=True)

    covered = []
    for shares in random.dirichlet([1] * classes, 300):
        correction = Correction.fit(
            *answered(np.arange(1, classes + 1) / sum(range(classes + 1)), held)
        )
        estimate, low, high = correction.shares(answered(shares, texts)[1].mean(axis=0), texts)
        assert estimate.min() >= 0 and estimate.sum() == pytest.approx(1)
        covered.append((low <= shares) & (shares <= high))
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_model_that_tells_nothing_claims_nothing():
    correction = Correction.fit(np.arange(1000) % 2, np.full((1000, 2), 0.5))
    assert correction.shares(np.full(2, 0.5), 10_000)[:, 0] == pytest.approx([0.5, 0, 1])


def test_copies_are_no_further_evidence(summary, fallible, tmp_path):
    texts = [text for text, _ in noisy_reviews([30, 30], 7)]
    retweets = [(f"RT @{nonce(copy)}: {text}",) for copy in range(40) for text in texts]
    found = [
        negative(summary(fallible, write_table(tmp_path / "a.csv", ["text"], rows))[0][0])
        for rows in (zip(texts), retweets)
    ]
    once, often = (each["high"] - each["low"] for each in found)
    assert often == pytest.approx(once, rel=0.15)


def test_a_name_that_the_model_leans_on_does_not_sway_its_group(summary, tmp_path):
    def reviews(seed, counts):
        return [
            (f"{shop} {text}", label, shop)
            for shop, own in counts.items()
            for text, label in noisy_reviews(own, seed + len(shop))
        ]

    old = reviews(0, {"acme": [2100, 900], "bolton": [900, 2100]})
    write_csv(tmp_path / "old.csv", [row[:2] for row in old])
    run = sentiment_lab.train("model=naive_bayes dataset.path=old.csv")
    new = reviews(10, {"acme": [750, 750], "bolton": [750, 750]})
    groups, notes = summary(
        run, write_table(tmp_path / "b.csv", ["text", "y", "shop"], new), "--by=shop"
    )
    assert groups[0]["counted"]["negative"] - groups[1]["counted"]["negative"] > 0.15
    assert [negative(each)["estimate"] for each in groups] == pytest.approx([0.5, 0.5], abs=0.05)
    assert "do not sway its shares: acme, bolton." in notes


def test_labels_of_texts_that_it_trained_on_count_as_they_are(summary, fallible, tmp_path):
    rows = [row for row in noisy_reviews([2500, 2500]) if row[1] == "negative"]
    (group,), notes = summary(fallible, write_csv(tmp_path / "seen.csv", rows))
    found, counted = negative(group), group["counted"]["negative"]
    assert counted < found["estimate"] < counted + 0.06 and found["high"] > 0.99
    assert "trained on 2,000 of these texts" in notes


def test_a_model_without_held_out_rows_only_counts(cli, summary, fallible, shops, tmp_path):
    shutil.copytree(fallible / "model", tmp_path / "model")
    (group,), notes = summary("model", shops)
    assert negative(group) == {"estimate": None, "low": None, "high": None}
    assert group["counted"] == summary(fallible, shops)[0][0]["counted"]
    assert "only count" in notes
    answer = cli(
        "summarize",
        "model",
        "--input",
        shops,
        "--by=at:day",
        "--by=shop",
        "--format=table",
        "--output=a.html",
    )
    assert "counted" in answer.out and "CI" not in answer.out
    assert "Counted, and not corrected." in (tmp_path / "a.html").read_text("utf-8")


def test_typical_phrases(summary, trained, tmp_path):
    complaints = {"air": "lost my bag", "rail": "no seat"}
    rows = [
        (f"@{firm} {text}. {complaints[firm] if label == 'negative' else ''}!", firm)
        for firm in complaints
        for text, label in make_reviews(200, seed=len(firm))
    ]
    path = write_table(tmp_path / "a.csv", ["text", "firm"], rows)
    for group in summary(trained("model=nbsvm"), path, "--by", "firm")[0]:
        first, *others = group["phrases"]["negative"]
        assert first == complaints[group["group"]["firm"]] and {*others} < {*CUES["negative"]}
        assert {*group["phrases"]["positive"]} == {*CUES["positive"]}


def test_chinese_phrases_have_no_spaces(summary, tmp_path):
    write_csv(tmp_path / "old.csv", in_chinese(make_reviews(100)))
    run = sentiment_lab.train("model=naive_bayes dataset.path=old.csv")
    rows = [
        (text + "，太吵闹" * (y == "negative"), y)
        for text, y in in_chinese(make_reviews(99, seed=1))
    ]
    (group,), _ = summary(run, write_csv(tmp_path / "new.csv", rows))
    assert group["phrases"]["negative"][0] == "太吵闹"


def test_several_labels_each_get_their_own_share(summary, trained, targets, tmp_path):
    rows = [row for row in mixed_reviews(900, seed=3) if "positive" in row[1] or "#" not in row[1]]
    (group,), _ = summary(
        trained("model=nbsvm", *targets["labels"]), write_csv(tmp_path / "a.csv", rows)
    )
    for label, found in group["shares"].items():
        true = np.mean([label in labels for _, labels in rows])
        assert found["low"] < true < found["high"] < found["low"] + 0.15
        assert found["estimate"] == pytest.approx(true, abs=0.02)


@pytest.mark.parametrize("text", ["great", "!", "123"])
def test_a_single_text(summary, trained, targets, tmp_path, text):
    path = write_table(tmp_path / "a.csv", ["text", "at"], [(text, "2025-01-01")])
    for run in (trained("model=nbsvm", *own) for own in targets.values()):
        (group,), _ = summary(run, path, "--by", "at:month", "--output", "a.html")
        assert (group["group"], group["rows"]) == ({"at": "2025-01"}, 1)
        assert all(each["high"] - each["low"] > 0.7 for each in group["shares"].values())


def test_memory_does_not_grow_with_the_rows(fallible, monkeypatch):
    monkeypatch.setattr(phrases, "_SAMPLE", 200)
    model = sentiment_lab.load(fallible)

    def peak(count):
        parts = (
            from_texts([f"great {nonce(500 * n + row)}" for row in range(500)])
            for n in range(count)
        )
        source = replace(from_texts([]), batches=(next(iter(part.batches)) for part in parts))
        tracemalloc.start()
        assert summarize(model, source).groups([])[0].rows == 500 * count
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)
    assert peak(20) < 1.2 * peak(4)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--by shops", "Did you mean 'Shop'?"),
        ("--by shop:week", "no dates"),
        ("--by at:day --by at:week", "twice"),
        ("--by text", "more than 2,000 groups"),
        ("--output a.csv", "ends in .html"),
    ],
)
def test_refusals(cli, fallible, shops, words, message):
    answer = cli("summarize", fallible, "--input", shops, *words.split())
    assert answer.status == 1 and message in answer.err


def test_the_table_and_the_page_show_the_same_shares(
    cli, summary, fallible, shops, tmp_path, browser
):
    by = ["--by", "shop", "--by", "at:week"]
    groups, _ = summary(fallible, shops, *by, "--output", "page.html")
    shares = [f"{negative(each)['estimate']:.1%}" for each in groups]
    table = cli("summarize", fallible, "--input", shops, *by).out
    assert all(share in table for share in shares) and "\x1b" not in table
    lines = "[...document.querySelector('.plot').data].filter(t => !t.fill).map(t => [t.x, t.y])"
    with visit(browser, (tmp_path / "page.html").as_uri(), width=390, color_scheme="dark") as seen:
        page = seen.page
        page.wait_for_selector("body[data-drawn]")
        assert page.locator(".groups li:first-child .number b").all_inner_texts() == shares
        assert (
            "onerror=alert(1)>" in page.inner_text(".groups h4") and not page.locator("img").count()
        )
        assert "errs alike in every group" in page.inner_text("body")
        page.select_option("select", label="calm")
        (weeks, plotted), _ = page.evaluate(lines)
        assert weeks == ["2025-03-03", "2025-03-10", "2025-03-17"]
        assert plotted == pytest.approx([negative(g)["estimate"] for g in groups[3:]], abs=1e-4)
        page.click(".legend button")
        assert len(page.evaluate(lines)) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert seen.errors == [] and len(seen.requests) == 1


def test_a_cross_validated_run_counts_each_row_once_and_says_whose_answers_they_are(
    summary, shops, tmp_path
):
    write_csv(tmp_path / "few.csv", noisy_reviews([60, 60], 9))
    (group,), notes = summary(sentiment_lab.train("model=naive_bayes dataset.path=few.csv"), shops)
    assert negative(group)["low"] < 0.5 < negative(group)["high"]
    assert "its 120 held-out rows" in notes and "fits without them" in notes
