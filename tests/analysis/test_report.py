import csv
import io
import json
import shutil
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from fabricated import TEST, VAL, answers, make_cross_validated, make_run, make_split
from sklearn.metrics import precision_recall_curve, roc_curve

from sentiment_lab.analysis.leaderboard.ranking import leaderboard
from sentiment_lab.analysis.report.examples import examples
from sentiment_lab.analysis.report.page import write_report
from sentiment_lab.analysis.report.plots import learning_plots, quality_plots, size_curves
from sentiment_lab.analysis.report.subjects import Study
from sentiment_lab.errors import UserError
from sentiment_lab.runs.predictions import write_predictions


def study_of(folder):
    (block,) = leaderboard([folder]).blocks
    return block, Study(block, 10)


def test_flipped_labels_lead_the_suspects_whatever_a_poor_model_says(tmp_path):
    random = np.random.default_rng(0)
    flipped = random.random(len(TEST)) < 0.05
    noisy = replace(TEST, targets=TEST.targets ^ flipped)
    for model, skill in (("cnn", 2), ("gru", 2), ("untrained", 0)):
        run = make_run(tmp_path, model, skill=skill, test=noisy)
        on_test = replace(answers(TEST, skill, random), truth=noisy.targets)
        splits = {"val": answers(VAL, skill, random), "test": on_test}
        write_predictions(run, ("negative", "positive"), splits)
    sheet = examples(study_of(tmp_path)[1], 10**6)["sheet"]
    suspects = list(csv.DictReader(io.StringIO(sheet)))[:20]
    wrong = {TEST.origin(TEST.ids[at]): TEST.texts[at] for at in np.flatnonzero(flipped)}
    assert sum(wrong.get(suspect["origin"]) == suspect["text"] for suspect in suspects) >= 15


def test_where_not_all_texts_fit_each_kind_of_mistake_keeps_its_surest(tmp_path):
    val, test = (make_split(400, start, 3, words=500) for start in (0, 400))
    make_run(tmp_path, skill=0.5, val=val, test=test, labels=("a", "b", "c"))
    _, study = study_of(tmp_path)
    seen, data = study.subjects[0].answers, examples(study, 60_000)
    assert 50_000 < len(json.dumps([data["texts"], data["sheet"]])) < 66_000
    assert len(data["texts"]) < data["mistakes"][0][","] == (seen.truth != seen.predicted).sum()
    for truth, answer in permutations(range(3), 2):
        cell = (seen.truth == truth) & (seen.predicted == answer)
        surest = test.texts[(cell * seen.probabilities[:, answer]).argmax()]
        assert surest in [each["text"] for each in data["texts"]]


@pytest.mark.parametrize("scored", [True, False])
def test_a_run_that_cross_validated_shows_each_text_once_with_its_label(tmp_path, scored):
    rows = make_split(150)
    for model in ("cnn", "gru"):
        make_cross_validated(tmp_path, model, rows, scored=scored, defaults={"ratio_ngrams": 3})
    _, study = study_of(tmp_path)
    labels = dict(zip(rows.texts, rows.targets, strict=True))
    texts = examples(study, 10**6)["texts"]
    assert len({each["text"] for each in texts}) == len(texts) > 10
    assert all(each["labels"] == [labels[each["text"]]] for each in texts)
    assert len(study.lengths()) == 150
    write_report([tmp_path], output := tmp_path / "report.html")
    page = output.read_text(encoding="utf-8")
    assert "cnn+ratios</b>" in page and "cross-validated in 5 folds" in page


def test_curves_agree_with_scikit_learn_and_mark_the_kept_epoch(tmp_path):
    make_run(tmp_path)
    block, study = study_of(tmp_path)
    seen = study.subjects[0].answers
    roc, precision_recall, *_ = quality_plots(study)
    rate, recall, _ = roc_curve(seen.truth, seen.probabilities[:, 1], drop_intermediate=False)
    precision, its_recall, _ = precision_recall_curve(seen.truth, seen.probabilities[:, 1])
    for plot, x, y in ((roc, rate, recall), (precision_recall, its_recall, precision)):
        trace = next(each for each in plot.traces if each.get("meta") == 0)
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


def test_a_sweep_over_the_limit_draws_a_curve_for_each_model(tmp_path):
    for model, skill in (("cnn", 1.0), ("gru", 0.5)):
        for limit, rows in ((None, 5000), (100, 100), (1000, 1000)):
            sizes = {"train": rows, "val": len(VAL), "test": len(TEST)}
            settings = {"dataset.limit": limit}
            make_run(tmp_path, model, 1, skill * np.log10(rows) / 2, settings, rows=sizes)
    block, _ = study_of(tmp_path)
    legend, (_, on_test) = size_curves(block)
    assert [each.name for each in legend] == ["cnn", "gru"]
    for line in on_test.traces[1::2]:
        scores = sorted(round(row.test.mean, 4) for row in block.rows if row.model == line["name"])
        assert (line["x"], line["y"]) == ([100, 1000, 5000], pytest.approx(scores, abs=1e-4))


def test_a_class_chooser_that_stops_says_so(tmp_path):
    val, test = (make_split(500, start, 45) for start in (0, 500))
    make_run(tmp_path, val=val, test=test, labels=tuple(map(str, range(45))))
    roc = next(quality_plots(study_of(tmp_path)[1]))
    assert len(roc.options) == 40 and "the 40 commonest of 45 classes" in roc.note
