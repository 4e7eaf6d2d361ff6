"""A made-up corpus that any working model can learn, and texts that break careless ones."""

import csv
import random
from importlib.resources import files

CUES = {
    "negative": ["awful", "dull", "rude", "dirty", "broken"],
    "positive": ["great", "lovely", "superb", "clean", "friendly"],
    "neutral": ["average", "plain", "usual", "ordinary", "standard"],
}
FILLER = "the a room hotel staff was and breakfast view bed we stayed night city very".split()  # noqa: SIM905

WORDS = [*FILLER, *(word for cues in CUES.values() for word in cues)]
HAN = dict(zip(WORDS, "的一是在不了有和人这中大为上个国我以要他时来用们生平常般普通", strict=True))

ODD_TEXTS = ["", "   ", "great", "zzyzx qwfp", "😀👍🏽", "房间很干净", "<br />", "awful " * 700]


def make_reviews(rows, classes=2, seed=0):
    """Pairs of text and label."""
    chance, labels = random.Random(seed), list(CUES)[:classes]
    reviews = []
    for row in range(rows):
        label = labels[row % classes]
        words = chance.choices(CUES[label], k=3) + chance.choices(FILLER, k=chance.randint(2, 8))
        chance.shuffle(words)
        reviews.append((" ".join(words), label))
    return reviews


def in_chinese(reviews):
    return [("".join(map(HAN.get, text.split())), label) for text, label in reviews]


def write_csv(path, reviews):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *reviews])
    return path


def options(group):
    """The options of a config group, so that a new one is tested without being listed."""
    names = (path.name for path in (files("sentiment_lab_conf") / group).iterdir())
    return sorted(name[:-5] for name in names if name.endswith(".yaml") and name[0] != "_")


def nonce(number):
    """A made-up word that no other number gives. Texts that differ only in digits are copies."""
    return "q" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def noisy_reviews(counts, seed=0, clarity=0.5):
    """Pairs of text and label, with `counts` rows of each class. Some cues mislead."""
    chance, labels, reviews = random.Random(seed), list(CUES)[: len(counts)], []
    for label, rows in zip(labels, counts, strict=True):
        for _ in range(rows):
            meant = [
                label if chance.random() < clarity else chance.choice(labels) for _ in range(3)
            ]
            words = [chance.choice(CUES[each]) for each in meant] + chance.choices(FILLER, k=7)
            chance.shuffle(words)
            reviews.append((" ".join(words), label))
    chance.shuffle(reviews)
    return reviews


def rated_reviews(rows, seed=0):
    """Pairs of text and stars, which are 1, 3 or 5."""
    stars = {"negative": 1, "neutral": 3, "positive": 5}
    return [(text, stars[label]) for text, label in make_reviews(rows, 3, seed)]


def mixed_reviews(rows, seed=0):
    """Pairs of text and one or two labels, joined by "#"."""
    chance, reviews = random.Random(seed), []
    for _ in range(rows):
        labels = chance.sample(list(CUES), chance.randint(1, 2))
        words = [word for label in labels for word in chance.choices(CUES[label], k=3)]
        words += chance.choices(FILLER, k=chance.randint(2, 5))
        chance.shuffle(words)
        reviews.append((" ".join(words), "#".join(labels)))
    return reviews
