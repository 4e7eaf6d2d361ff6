import shutil
from dataclasses import replace

import numpy as np
import pytest
from browser import chromium, visit
from fabricated import TEST, VAL, answers, make_cross_validated, make_run, make_split
from sklearn.metrics import precision_recall_curve, roc_curve

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.report.examples import ErrorAnalysis
from sentiment_lab.analysis.report.page import write_report
from sentiment_lab.analysis.report.plots import learning_plots, quality_plots
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.errors import UserError
from sentiment_lab.runs.predictions import write_predictions

MARKUP = "</script><img src=x onerror=alert(1)><a href='x'>酒店</a>"
LABELS = ("<b>差</b>", "<i>ok", "好")


def study_of(folder):
    (block,) = leaderboard([folder]).blocks
    return block, ErrorAnalysis(block, 10)


def test_the_page_in_a_browser(tmp_path):
    train, val, test = (make_split(300, start, 3, text=MARKUP) for start in (0, 300, 600))
    shared = {"val": val, "test": test, "labels": LABELS, "dataset": MARKUP, "command": "train"}
    shared["audit"] = audit(Corpus("reviews", LABELS, train, val, test))
    for model, skill, note in (("gru", 2, MARKUP), ("cnn", 1.5, "plain"), ("lstm", 1, "plain")):
        for seed in (1, 2, 3):
            make_run(tmp_path, model, seed, skill, {"note": note}, **shared)
    make_run(tmp_path, "mlp", status="failed", error=MARKUP)
    write_report([tmp_path], output := tmp_path / "report.html")

    with chromium() as browser, visit(browser, output.as_uri()) as seen:
        page = seen.page
        page.wait_for_selector("body[data-drawn]")
        assert page.locator("figure h4").all_inner_texts() == [
            "Learning curves",
            "Loss",
            "Score against training time",
            "Score against model",
            "Score against note",
            "ROC",
            "Precision and recall",
            "Reliability",
            "Accuracy by text length",
        ]
        for figure in page.locator("figure").all():
            assert figure.locator(".trace path").count() >= 3

        models = page.locator(".leaderboard td:nth-child(2)")
        assert models.all_inner_texts() == ["gru", "cnn", "lstm"]
        for heading, order in (
            ("model", ["cnn", "gru", "lstm"]),
            ("model", ["lstm", "gru", "cnn"]),
            ("val", ["lstm", "cnn", "gru"]),
        ):
            page.locator(".leaderboard button").get_by_text(heading, exact=True).click()
            assert models.all_inner_texts() == order

        roc = page.locator("figure", has_text="ROC")
        before = roc.locator(".js-line").last.get_attribute("d")
        roc.locator("select").select_option(label=LABELS[1])
        assert roc.locator(".js-line").last.get_attribute("d") != before

        pair = page.locator(".disagreements")
        pair.locator("select").first.select_option("2")
        assert "#2 cnn is right" in pair.inner_text() and "#3 lstm on" in pair.inner_text()
        assert pair.locator("li:visible").count() == 10
        pair.locator("select").first.select_option("1")
        assert "Choose two different models" in pair.inner_text()

        for place in ("h2", ".mistakes .text", ".suspects .text", "#unranked", ".leaderboard"):
            assert MARKUP in page.locator(place).first.inner_text()
        assert MARKUP in page.locator(".xtick").all_text_contents()
        for place in (".confusion", ".audit"):
            assert LABELS[0] in page.locator(place).first.inner_text()
        assert page.locator("main img, main a").count() == 0

        page.set_viewport_size({"width": 375, "height": 700})
        page.wait_for_function("() => document.documentElement.scrollWidth <= 375")
        assert (seen.errors, seen.requests) == ([], [output.as_uri()])


def test_flipped_labels_lead_the_suspects_whatever_a_poor_model_says(tmp_path):
    random = np.random.default_rng(0)
    flipped = random.random(len(TEST)) < 0.05
    noisy = replace(TEST, targets=TEST.targets ^ flipped)
    for model, skill in (("cnn", 2), ("gru", 2), ("untrained", 0)):
        run = make_run(tmp_path, model, skill=skill, test=noisy)
        on_test = replace(answers(TEST, skill, random), truth=noisy.targets)
        splits = {"val": answers(VAL, skill, random), "test": on_test}
        write_predictions(run, ("negative", "positive"), splits)
    suspects = study_of(tmp_path)[1].suspects()
    wrong = {TEST.origin(TEST.ids[at]): TEST.texts[at] for at in np.flatnonzero(flipped)}
    assert len(suspects) == 20
    assert sum(wrong.get(suspect.origin) == suspect.text for suspect in suspects) >= 15


def test_mistakes_are_the_surest_wrong_answers_cut_to_length(tmp_path):
    test = make_split(200, 400, words=500)
    make_run(tmp_path, test=test)
    _, study = study_of(tmp_path)
    seen = study.subjects[0].answers
    worst = np.argsort(seen.probabilities[np.arange(200), seen.truth])[:10]
    found = study.mistakes(study.subjects[0])
    assert [each.origin for each in found] == [test.origin(row) for row in test.ids[worst]]
    assert [each.text[:400] for each in found] == [test.texts[at][:400] for at in worst]
    assert max(len(each.text) for each in found) == 401


@pytest.mark.parametrize("scored", [True, False])
def test_a_run_that_cross_validated_shows_each_text_once_with_its_label(tmp_path, scored):
    rows = make_split(150)
    for model in ("cnn", "gru"):
        make_cross_validated(tmp_path, model, rows, scored=scored, defaults={"ratio_ngrams": 3})
    _, study = study_of(tmp_path)
    labels = {text: study.labels[at] for text, at in zip(rows.texts, rows.targets, strict=True)}
    mistakes = study.mistakes(study.subjects[0])
    assert len({each.text for each in mistakes}) == 10 and len(study.lengths()) == 150
    for found in (mistakes, study.suspects(), study.disagreements()[0, 1].examples):
        assert found and all(each.label == labels[each.text] for each in found)
    write_report([tmp_path], output := tmp_path / "report.html")
    page = output.read_text(encoding="utf-8")
    assert "<b>cnn+ratios</b>" in page and "cross-validated in 5 folds" in page


def test_curves_agree_with_scikit_learn_and_mark_the_kept_epoch(tmp_path):
    make_run(tmp_path)
    block, study = study_of(tmp_path)
    seen = study.subjects[0].answers
    roc, precision_recall, *_ = quality_plots(study)
    rate, recall, _ = roc_curve(seen.truth, seen.probabilities[:, 1], drop_intermediate=False)
    precision, its_recall, _ = precision_recall_curve(seen.truth, seen.probabilities[:, 1])
    for plot, x, y in ((roc, rate, recall), (precision_recall, its_recall, precision)):
        trace = plot.traces[-1]
        points = set(zip(trace["x"], trace["y"], strict=True))
        assert len(points) > 50 and points <= set(zip(x.round(4), y.round(4), strict=True))
    line, star = next(learning_plots(block, study)).traces
    assert (line["x"], star["x"], star["y"]) == ([1, 2, 3, 4, 5], [3], [0.8])


def test_runs_without_their_texts_curves_or_test_scores_still_make_a_page(tmp_path):
    (make_run(tmp_path, "cnn") / "metrics.csv").unlink()
    (make_run(tmp_path, "gru", scored=False) / "metrics.csv").write_bytes(b"\xff\x00")
    make_run(tmp_path, "lstm", val=make_split(1, 1), test=make_split(1, 2))
    shutil.rmtree(tmp_path / ".texts")
    write_report([tmp_path], output := tmp_path / "new" / "report.html")
    page = output.read_text(encoding="utf-8")
    assert "Predictions on validation" in page and "There are no examples" in page


def test_a_sweep_in_which_all_failed_has_a_page(tmp_path):
    make_run(tmp_path, status="failed", error="No space left")
    write_report([tmp_path], output := tmp_path / "report.html")
    assert "No space left" in output.read_text(encoding="utf-8")


def test_only_a_page_is_overwritten(tmp_path):
    record = make_run(tmp_path) / "run.json"
    with pytest.raises(UserError, match="not the name of a page"):
        write_report([tmp_path], record)
