"""The contract of every tokenizer, then what is particular to each."""

import json
import time
import unicodedata

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from reviews import make_reviews, options

from sentiment_lab.config.resolved import build
from sentiment_lab.errors import UserError
from sentiment_lab.experiment.plan import make_plan
from sentiment_lab.text.chinese import has_much_chinese
from sentiment_lab.text.lemma import LemmaTokenizer
from sentiment_lab.text.subword import SubwordTokenizer
from sentiment_lab.text.tokenizers import (
    _WORD,
    CharTokenizer,
    JiebaTokenizer,
    Tokenizer,
    WhitespaceTokenizer,
    WordTokenizer,
)
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.unicode import nfkc

TRAINING = [text for text, _ in make_reviews(200)] + ["machine learning 房间很干净 café"] * 20
PIECES = [
    "machine",
    " ",
    "learning",
    "<br />",
    "&amp;",
    "房间",
    "é",
    "e\u0301",
    "👍🏽",
    "\n",
    "\ud800",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES) | st.text(max_size=5)).map("".join), max_size=4)
QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)


# A pretrained encoder's tokenizer follows its makers' rules, and not these.
@pytest.fixture(scope="module", params=sorted({*options("tokenizer")} - {"pretrained"}))
def tokenizer(request):
    config = make_plan([f"tokenizer={request.param}", "model=nbsvm"], False).jobs[0].config
    return build(config["tokenizer"]).fit(TRAINING)


def cut(tokenizer, text):
    return next(iter(tokenizer([text])))


@QUICK
@given(TEXTS)
def test_a_text_is_cut_the_same_alone_in_a_batch_and_after_saving(tokenizer, texts):
    reloaded = Tokenizer.from_json(json.loads(json.dumps(tokenizer.to_json())))
    assert list(tokenizer(texts)) == [cut(reloaded, text) for text in texts]


@QUICK
@given(TEXTS)
def test_tokens_are_visible_and_their_spans_lie_in_order(tokenizer, texts):
    tokens = tokenizer(texts, spans=True)
    assert list(tokens) == list(tokenizer(texts))
    assert all(word.split() == [word] and word.encode() for word in tokens.words)
    for row, text in enumerate(texts):
        spans = tokens.select([row]).spans.tolist()
        assert spans == sorted(spans)
        assert all(0 <= start < end <= len(text) for start, end in spans)


@pytest.mark.parametrize("text", ["Café naïve", "한국어 좋아요", "がんばって", "Tiếng Việt", "ज़रूर"])
def test_composed_and_decomposed_forms_are_cut_alike(tokenizer, text):
    composed, decomposed = (unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    assert cut(tokenizer, composed) == cut(tokenizer, decomposed)


@pytest.mark.parametrize("name", options("tokenizer"))
def test_a_saved_model_keeps_its_tokenizer(name, trained, cli):
    run = trained("model=nbsvm", f"tokenizer={name}")
    answer = cli("predict", run, "superb friendly lovely", "dirty awful rude", "--format", "jsonl")
    assert [json.loads(line)["label"] for line in answer.out.splitlines()] == [
        "positive",
        "negative",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Isn’t it GREAT?!", "isn't it great ? !"),
        ("one<br /><BR>two <a href='x'>three</a>", "one two three"),
        ("a <terrible> film <3", "a < terrible > film < 3"),
        ("fish &amp; chips don&#39;t &lt;3", "fish & chips don't < 3"),
        ("wow😀😀👍🏽❤️", "wow 😀 😀 👍🏽 ❤"),
        ("WiFi很好，ＯＫ", "wifi 很 好 , ok"),
        ("すごいラーメン", "す ご い ラ ー メ ン"),
        ("बहुत अच्छा", "बहुत अच्छा"),
        ("ดีมาก", "ดี ม า ก"),
        ("see http://t.co/a1 @united", "see http://t.co/a1 @ united"),
    ],
)
def test_words(text, expected):
    assert cut(WordTokenizer(), text) == expected.split()


@QUICK
@given(st.text("ab1好坏，。…～,.!'“\u0301\ufe0f\u200dの👍", max_size=12))
def test_the_shortcuts_split_as_the_full_pattern_does(chunk):
    assert WordTokenizer().split(chunk) == _WORD.findall(chunk)


@QUICK
@given(st.lists(st.sampled_from([*"aB1_'.@\0", "&#39;", "&amp;", "http://"])).map("".join))
def test_ascii_is_split_as_the_full_pattern_does(chunk):
    assert WordTokenizer().split(chunk) == _WORD.findall(chunk)


@pytest.mark.parametrize("kind", [WordTokenizer, CharTokenizer, WhitespaceTokenizer])
@QUICK
@given(
    st.lists(
        st.text("好坏，…a1.' \n\u3000\0\u0301\u0600\u200d\ufe0fの👍𠀀", max_size=12), max_size=8
    )
)
def test_much_chinese_is_cut_and_numbered_as_a_little_is(kind, texts):
    texts = [*texts, "很好" * 500]
    assert has_much_chinese(texts)
    tokenizer = kind()
    expected = Tokens.collect(map(tokenizer.split, texts)).flat_map(tokenizer.normalise)
    tokens = tokenizer(texts)
    assert (tokens.words, list(tokens)) == (expected.words, list(expected))


def test_spans_point_into_the_original_text():
    text = "<b>Ｇood</b> &amp; cafe\u0301 好"
    spans = WordTokenizer()([text], spans=True).spans
    assert [text[start:end] for start, end in spans] == ["Ｇood", "&amp;", "cafe\u0301", "好"]


@pytest.mark.parametrize(
    ("tokenizer", "text", "expected"),
    [
        (WordTokenizer(punctuation=False), "It's fine, really! 😀", "its fine really 😀"),
        (WordTokenizer(lowercase=False, markup=True), "A<br>", "A < br >"),
        (WordTokenizer(stop_words=["the"]), "The end", "end"),
        (WordTokenizer(fold_chinese=True), "房間很乾淨", "房 间 很 干 净"),
        (WhitespaceTokenizer(), "Good, really\tgood", "good, really good"),
        (CharTokenizer(), "e\u0301a ดี", "é a ดี"),
        (JiebaTokenizer(), "酒店房间WiFi", "酒店 房间 wifi"),
        (LemmaTokenizer(phrases=False).fit([]), "Mice were running", "mouse be run"),
    ],
)
def test_settings(tokenizer, text, expected):
    assert cut(tokenizer, text) == expected.split()


@pytest.mark.parametrize(
    "spellings",
    [
        "iğrenç İğrenç İĞRENÇ I\u0307ğrenç",
        "kırık KIRIK Kırık",
        "straße STRASSE STRAẞE",
        "καλός ΚΑΛΌΣ",
        "μαΐου ΜΑΪ\u0301ΟΥ",
        "it It IT",
    ],
)
def test_a_word_is_the_same_in_any_case(tokenizer, spellings):
    assert len({"".join(tokens) for tokens in tokenizer(spellings.split())}) == 1


def test_stop_words_and_dictionaries_keep_their_own_spelling():
    assert cut(WordTokenizer(stop_words=["mı", "daß"]), "İyi MI daß") == ["iyi"]
    turkish = LemmaTokenizer(language="tr", phrases=False).fit([])
    assert cut(turkish, "KAPILAR kapılar") == cut(turkish, "kapı kapı")


def test_a_tokenizer_of_format_1_keeps_its_lower_case():
    saved = {"kind": "word", "learned": {}, "settings": {"lowercase": True, "stop_words": ["A"]}}
    loaded = Tokenizer.from_json(saved)
    for tokenizer in (loaded, Tokenizer.from_json(loaded.to_json())):  # as its export has it
        assert cut(tokenizer, "A İyi kırık Straße") == ["a", "i\u0307yi", "kırık", "straße"]


REPEATS = ["🇺🇸", "\u0301\u0316", "\uff9e\u0301", "\u0f73", "👩\u200d", "\U000e0067", "<b ", "<b>"]


@pytest.mark.parametrize("unit", REPEATS, ids=ascii)
def test_time_is_linear_on_repeats(tokenizer, unit):
    start = time.process_time()
    tokenizer(["a" + unit * (60_000 // len(unit))], spans=True)
    assert time.process_time() - start < 1  # quadratic, it is 2 to 7 seconds


@QUICK
@given(st.text("🇺🇸a\u0301\u200d\u0600👩", max_size=12), st.integers(1, 5))
def test_flags_are_cut_as_graphemes(text, flags):
    text = text.replace("🇸", "🇸" * flags)
    assert CharTokenizer().split(text) == regex.findall(r"\X", text)


@QUICK
@given(st.text("\u0301\u0316\u0344\u0f73\uff9e\u093e\u034f", min_size=1, max_size=6))
def test_long_runs_of_marks_are_normalised_as_unicode_says(marks):
    text = f"é{marks * 210}ｶ{marks}"
    assert nfkc(text) == unicodedata.normalize("NFKC", text)


def test_phrases_join_within_one_text_only():
    lemmas = LemmaTokenizer().fit([*TRAINING[:200], *["ice cream"] * 20, *["ha ha ha"] * 20])
    assert list(lemmas(["ice creams here", "ice", "cream", "ha ha ha"])) == [
        ["ice_cream", "here"],
        ["ice"],
        ["cream"],
        cut(lemmas, "ha ha") + cut(lemmas, "ha"),
    ]
    assert lemmas(["an Ice creams"], spans=True).spans.tolist() == [[0, 2], [3, 13]]


def test_an_unknown_language_names_the_setting():
    with pytest.raises(UserError, match=r"tokenizer\.language=xx"):
        LemmaTokenizer(language="xx").fit(["word"])


def test_subwords_cut_an_unseen_word_into_known_pieces():
    pieces = cut(SubwordTokenizer().fit(TRAINING), "greatly")
    assert pieces[0] == "▁great"
    assert "".join(pieces) == "▁greatly"
