"""Near-copies stay together, and texts that are merely alike stay apart."""

import random
import time
from collections import Counter

import numpy as np
import pytest
from data.samples import as_csv
from reviews import in_chinese, make_reviews
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from sentiment_lab.analysis.audit.findings import audit
from sentiment_lab.cache import digest
from sentiment_lab.data.duplicates import copy_keys, has_copy_among, text_hashes

TEXT = "We waited 3 hours at the gate, and the crew would tell us nothing at all."
CHINESE = "房间很干净，前台等了30分钟，早餐的种类也比较丰富。"
LONG = " ".join(text for text, _ in make_reviews(20))


def word(chance):
    return "".join(chance.choices("bcdfghklmprsvaeiou", k=chance.randint(4, 8)))


def han(chance, count):
    return "".join(chr(0x5000 + chance.randrange(3000)) for _ in range(count))


def cut(text, chance):
    return text[: int(len(text) * chance.uniform(0.65, 0.95))]


def renumber(text, chance):
    return text.replace("17", str(chance.randrange(10_000)))


CHANGES = {
    "mention": lambda text, chance: f"@{word(chance)} {text} @{word(chance)}_1",
    "link": lambda text, chance: f"{text} http://t.co/{word(chance)}",
    "bare link": lambda text, chance: f"bit.ly/{word(chance)} {text} www.{word(chance)}.com",
    "number": renumber,
    "retweet": lambda text, chance: f"RT @{word(chance)}: {text} https://t.co/{word(chance)}",
    "repost": lambda text, chance: f"转发微博//@{han(chance, 3)}：{text}",
    "signature": lambda text, chance: f"{text} — {word(chance).title()} {word(chance).title()}",
    "Chinese signature": lambda text, chance: f"{text} 来自{word(chance)}客户端",
    "unmarked signature": lambda text, chance: f"{text} yours {word(chance)}",
    "cut": cut,
    "all": lambda text, chance: (
        f"RT @{word(chance)}: {cut(renumber(text, chance), chance)}… http://t.co/{word(chance)}"
        f"\n\nSent from my {word(chance)}"
    ),
}


def originals(language, chance, count=400):
    if language == "Chinese":
        return [f"{han(chance, 4)}17{han(chance, 8)}，{han(chance, 12)}" for _ in range(count)]
    return [
        " ".join([word(chance), "17", *(word(chance) for _ in range(10))]) for _ in range(count)
    ]


@pytest.mark.parametrize("language", ["English", "Chinese"])
@pytest.mark.parametrize("change", CHANGES)
def test_each_kind_of_near_copy_is_known(language, change):
    chance = random.Random(0)
    texts = originals(language, chance, 100)
    copies, more = ([CHANGES[change](text, chance) for text in texts] for _ in range(2))
    keys = copy_keys(texts + copies + more).reshape(3, -1)
    assert (keys == keys[0]).all()
    assert len(set(keys[0])) == 100
    for stored, asked in [(texts, copies), (copies, texts)]:
        assert (
            has_copy_among(asked, text_hashes(stored[:50])).tolist() == [True] * 50 + [False] * 50
        )


@pytest.mark.parametrize("language", ["English", "Chinese"])
def test_random_labels_with_near_copies_score_by_chance(read, language):
    chance, rows = random.Random(1), []
    for text in originals(language, chance):
        label = chance.choice(["negative", "positive"])
        copies = [CHANGES[change](text, chance) for change in chance.sample(list(CHANGES), 2)]
        rows += [(one, label) for one in (text, *copies)]
    corpus = read(as_csv(rows), test_share=0.3)
    words = CountVectorizer(token_pattern=r"[a-z]+|\w\w")
    learned = MultinomialNB().fit(words.fit_transform(corpus.train.texts), corpus.train.targets)
    accuracy = learned.score(words.transform(corpus.test.texts), corpus.test.targets)
    assert accuracy == pytest.approx(0.5, abs=0.12)  # 120 texts: 2.6 standard errors
    assert audit(corpus)["duplicates"]["near"]["rows"] >= 790


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Très bien, merci!", "TRE\u0300S  BIEN… «merci»"),
        ("Good!", "“ｇood”"),
        ("KIRIK İğne", "kırık iğne"),
        ("@united thanks", "rt @delta: Thanks! via @someone"),
        ("It isn't (very) good.", "It is n't -LRB- very -RRB- good ."),
        (TEXT, f"RT @a: {TEXT} htt…"),
        (TEXT, f"{TEXT} htt... - Jo"),
        ("👉RT @a: Our order 17 came late", "RT @b: 👉RT @a: Our order 4 came late"),
        (CHINESE + "不错", CHINESE + "不"),
        (f"{TEXT} ^JK", f"{TEXT} ^MB"),
        (f"{TEXT} Regards, Anna", f"{TEXT}\nJohn Smith, Leeds"),
        (f"{CHINESE}——小王", f"回复@张三:{CHINESE}发自我的手机"),
        (LONG, LONG[:140]),
        (LONG, LONG[:500] + "..."),
    ],
)
def test_near_copies(one, other):
    assert len(set(copy_keys([one, other]))) == 1
    assert has_copy_among([one], text_hashes([other]))[0]
    assert has_copy_among([other], text_hashes([one]))[0]


@pytest.mark.parametrize(
    "texts",
    [
        ["très bien merci", "tres bien merci", "很好", "很好👍", "很好👎", ":)", ":(", "कम", "काम"],
        [
            "1 star",
            "5 stars",
            "5 star",
            "10/10",
            "1/10",
            "http://a.com/1",
            "Wow http://a.com/2",
            "Wow http://a.com/3",
            "",
        ],
        [
            f"All in all I can only give this hotel {n}"
            for n in ("1 star", "5 stars", "2/10", "9/10")
        ],
        [f"这家酒店住了以后我只能给{n}星" for n in (1, 5)],
        [f"The people at the front desk were {end}" for end in ("good", "not good", "rude")],
        [
            f"Would I stay at this place again? I {end}"
            for end in ("would", "would not", "wouldn't")
        ],
        [
            "A really wonderful way to spend a night",
            "A really wonderful way to spend a night. Not!",
        ],
        [f"We stayed here for three nights - {end}" for end in ("Recommended", "Not recommended")],
        [f"这家酒店的前台服务态度{end}" for end in ("好", "不好", "很差")],
        [f"{LONG} It was {end}." for end in ("good", "not good")],
        [
            "Good",
            "Good but dear",
            "Good for nothing",
            "Awww.good",
            "Awww.bad",
            "Hotel Rex - Awful",
            "Hotel Rex - Lovely",
        ],
    ],
)
def test_texts_that_stay_apart(texts):
    assert len(set(copy_keys(texts))) == len(texts)
    for row, text in enumerate(texts):
        assert has_copy_among(texts, text_hashes([text])).nonzero()[0].tolist() == [row]


@pytest.mark.parametrize(
    "template",
    [
        "review {n}",
        "This is the review with the number {n} in our file",
        "Thank you for taking our survey. Your answer was: {word}",
        "{word}. This message is confidential and meant for its addressee alone.",
        "Thank you for taking our survey. Your answer was: - {name}",
    ],
)
def test_a_template_welds_nothing(template):
    chance = random.Random(0)
    fillings = [(0, ""), *enumerate(sorted({word(chance) for _ in range(300)}), 1)]
    texts = [template.format(n=n, word=own, name=own.title()) for n, own in fillings]
    assert max(Counter(copy_keys(texts)).values()) <= 2
    assert has_copy_among(texts[150:], text_hashes(texts[:150])).sum() <= 2


def test_a_tree_of_continuations_is_not_one_lump():
    texts = level = ["The hotel where we stayed was"]
    for _ in range(8):
        level = [f"{text} {end}" for text in level for end in ("warm", "cold")]
        texts = texts + level
    assert max(Counter(copy_keys(texts)).values()) < 16


@pytest.mark.parametrize("translate", [list, in_chinese])
def test_reviews_from_a_few_words_are_not_near_copies(translate):
    texts = list({text for text, _ in translate(make_reviews(3_000))})
    assert len(set(copy_keys(texts))) > 0.99 * len(texts)


def test_hashes_can_be_joined():
    hashes = np.concatenate([text_hashes([TEXT]), text_hashes([]), text_hashes([CHINESE])])
    assert has_copy_among([TEXT[:50], CHINESE[:15], LONG], hashes).tolist() == [True, True, False]
    assert not has_copy_among([TEXT], text_hashes([]))[0]
    assert len(copy_keys([])) == len(has_copy_among([], hashes)) == 0


def test_hashes_never_change():
    """Runs store them: other values would hide a saved model's training texts from `evaluate`."""
    texts = [TEXT, CHINESE, TEXT * 9, ":)", "RT @a: İyi, 5 stars for a straße like that - Jo"]
    assert digest(text_hashes(texts).tolist()) == "3edaddd33b49393ea14b"
    assert len(text_hashes([TEXT * 1_000])) <= 26


@pytest.mark.parametrize(
    "unit", ["\u0301\u0316", "@", "a.", "-- A", "1", " ", "a.bc/", "来自", "\n"]
)
def test_long_repeats_take_little_time(unit):
    texts = [TEXT, TEXT + unit * (200_000 // len(unit)) + "x"]
    start = time.process_time()
    copy_keys(texts)
    has_copy_among(texts, text_hashes(texts[:1]))
    assert time.process_time() - start < 3


def test_a_short_text_is_tied_to_the_one_that_it_quotes():
    whole = ["@acme_air i want a real seat", "@acme_air so late", "@acme_air fine by me"]
    copies = ["@acme_air i want a re…", "@acme_air so late - Sent from my phone"]
    others = ["@acme_air fine by you", "@acme_air fine by...", "@acme_air so l"]
    keys = copy_keys([*whole, *copies, *others]).tolist()
    assert keys[:2] == keys[3:5]
    assert len(set(keys)) == 6  # a cut that two texts could have had ties neither
