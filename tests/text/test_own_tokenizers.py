"""What a user's tokenizer is given, and what it may give back."""

from dataclasses import dataclass
from pathlib import Path

from sentiment_lab.text.tokenizers import Tokenizer, WordTokenizer, by_chunks


@dataclass
class Negating(WordTokenizer):
    mark: str = "NOT_"

    def split(self, text):
        words = super().split(text)
        before = ["", *words]
        return [self.mark + w if b == "not" else w for b, w in zip(before, words, strict=False)]


class Clauses(Tokenizer):
    def split(self, text):
        return text.split(",")


def test_it_sees_whole_texts():
    assert list(Negating()(["It is not  good!", "good", ""])) == [
        ["it", "is", "not", "not_good", "!"],
        ["good"],
        [],
    ]


def test_its_tokens_hold_no_whitespace():
    assert list(Clauses()(["not\nbad, very good ,"])) == [["not_bad", "very_good"]]


def test_it_may_ask_for_chunks():
    given = []

    class Hyphens(Tokenizer):
        @by_chunks
        def split(self, chunk):
            given.append(chunk)
            return chunk.split("-")

    assert list(Hyphens()(["so-so so-so", "so-so film"]))[1] == ["so", "so", "film"]
    assert given == ["so-so", "film"]


def test_only_substrings_have_spans():
    assert Negating()(["so good"], spans=True).spans.tolist() == [[0, 2], [3, 7]]
    assert Negating()(["not good"], spans=True).spans is None


def test_saved_in_format_1_it_still_sees_chunks(tmp_path):
    (tmp_path / "negating.py").write_text(Path(__file__).read_text("utf-8"), "utf-8")
    saved = {"kind": "custom:negating:Negating", "learned": {}, "settings": {"mark": "no_"}}
    old = Tokenizer.from_json(saved, tmp_path)
    new = type(old)(mark="no_")
    for tokenizer, word in [(old, "good"), (new, "no_good")]:
        assert list(Tokenizer.from_json(tokenizer.to_json(), tmp_path)(["not good"])) == [
            ["not", word]
        ]
