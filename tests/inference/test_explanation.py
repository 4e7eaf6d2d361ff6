import json
import re
from dataclasses import replace

import numpy as np
import pytest
from reviews import ODD_TEXTS, make_reviews, options, write_csv

import sentiment_lab
from sentiment_lab.inference import explanation
from sentiment_lab.models.classifier import Outputs
from sentiment_lab.tasks.calibration import Calibration


def explained(model, text):
    return model.predict(text, explain=True)[0]["explanation"]


def test_weights_are_the_change_in_log_odds(trained):
    model = sentiment_lab.load(trained("model=nbsvm"))
    weights = {word["word"]: word["weight"] for word in explained(model, "great rude lovely")}
    whole, without = model.probabilities(["great rude lovely", "great lovely"])
    expected = np.log(whole[1] / whole[0]) - np.log(without[1] / without[0])
    assert weights["rude"] == pytest.approx(expected, abs=1e-4)
    assert weights["rude"] < 0 < min(weights["great"], weights["lovely"])


def test_repeats_of_a_word_do_not_hide_each_other(trained):
    model = sentiment_lab.load(trained("model=nbsvm"))
    (alone,) = explained(model, "awful")
    first, _, second = explained(model, "Awful zzyzx awful")
    assert first["weight"] == second["weight"] == pytest.approx(alone["weight"] / 2, abs=1e-4)


@pytest.mark.parametrize("tokenizer", options("tokenizer"))
def test_offsets_point_into_the_original_text(trained, tokenizer):
    model = sentiment_lab.load(trained("model=nbsvm", f"tokenizer={tokenizer}"))
    marked_up = " 😀 <b>İ</b> ﬁne &amp; LOVELY\n房间很干净"
    for text in [marked_up, *ODD_TEXTS[:-1]]:
        end = 0
        for word in explained(model, text):
            assert text[word["start"] : word["end"]] == word["word"] != ""
            assert word["start"] >= end
            end = word["end"]
    assert "LOVELY" in [word["word"] for word in explained(model, marked_up)]


@pytest.mark.parametrize(("tokenizer", "expected"), [("word", {"干", "净"}), ("jieba", {"干净"})])
def test_chinese(tmp_path, tokenizer, expected):
    places = ["房间", "酒店", "大堂", "餐厅", "走廊", "浴室"]
    rows = [
        (f"{first}和{second}很{cue}", label)
        for first in places
        for second in places
        for cue, label in [("干净", "positive"), ("糟糕", "negative")]
    ]
    data = write_csv(tmp_path / "zh.csv", rows)
    words = [f"dataset.path={data}", f"output_dir={tmp_path}", f"tokenizer={tokenizer}"]
    model = sentiment_lab.load(sentiment_lab.train([*words, "model=naive_bayes"]))
    assert max(explained(model, "房间干净"), key=lambda word: word["weight"])["word"] in expected


def test_a_classifier_without_a_tokenizer_is_explained_too(trained):
    class CountsGood:
        def outputs(self, texts):
            logits = np.array([[0, text.count("good")] for text in texts])
            return Outputs(logits, np.ones(len(texts), bool))

    model = replace(sentiment_lab.load(trained("model=nbsvm")), classifier=CountsGood())
    words = explained(replace(model, calibration=Calibration()), "so good!")
    assert [(word["word"], word["weight"]) for word in words] == [("so", 0), ("good", 1), ("!", 0)]


def test_a_very_long_text_is_weighed_by_the_passage(trained, monkeypatch):
    monkeypatch.setattr(explanation, "_CHARACTERS_TO_READ", 6_000)
    text = "the room " * 100 + "was awful"
    passages = explained(sentiment_lab.load(trained("model=nbsvm")), text)
    assert len(passages) <= 7
    assert " ".join(passage["word"] for passage in passages) == text
    assert max(passages, key=lambda passage: passage["weight"]) == passages[-1]


def test_the_terminal_gets_colours_and_json_gets_offsets(trained, cli, monkeypatch):
    words = ("predict", trained("model=nbsvm"), "great lovely but rude \x1b[2J [red]", "--explain")
    shown = cli(*words).out
    assert "\x1b" not in shown
    assert "[red]" in shown
    assert re.search(r"towards .*great \+\d.*\n +against  rude -\d", shown)
    rude = json.loads(cli(*words, "--format", "jsonl").out)["explanation"][3]
    assert (rude["word"], rude["start"], rude["end"]) == ("rude", 17, 21)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    coloured = cli(*words).out
    assert re.search(r"32mgreat\x1b.*31mrude\x1b", coloured)
    assert "\x1b[2J" not in coloured


def test_texts_are_explained_together_as_they_are_alone(trained, monkeypatch):
    monkeypatch.setattr(explanation, "_CHARACTERS_TO_READ", 400)  # several blocks
    model = sentiment_lab.load(trained("model=nbsvm"))
    texts = ["", "Great great room", "!", *(text for text, _ in make_reviews(9)), "dull dull", " "]
    assert model.predict(texts, True) == [model.predict(text, True)[0] for text in texts]
    assert model.predict([], True) == []
