"""Sentences that stand for each class, so that an encoder knows the classes before any label."""

from collections.abc import Mapping, Sequence

from sentiment_lab.data.names import polarity, words

# By polarity. English serves for every language, since a multilingual encoder aligns them.
_WORDS = {
    -2: "terrible, awful, horrible, dreadful, the worst, a disaster, disgusting, unbearable",
    -1: "bad, poor, disappointing, unpleasant, weak, annoying, frustrating, not good",
    0: "okay, average, ordinary, so-so, neither good nor bad, neutral, mixed, unremarkable",
    1: "good, nice, pleasant, enjoyable, satisfying, likeable, solid, pretty good",
    2: "excellent, wonderful, amazing, superb, the best, outstanding, brilliant, perfect",
}
_TEMPLATES = (
    "It was {}.",
    "This is {}.",
    "{}",
    "I found it {}.",
    "Really {}!",
    "What I got was {}.",
)


def describe_classes(
    labels: Sequence[str], descriptions: Mapping[str, str | None]
) -> list[list[str]] | None:
    """For each class, some sentences; None if a class has neither a description nor a real name."""
    taken = {polarity(label) for label in labels}
    phrases = [_phrases(label, descriptions.get(label), taken) for label in labels]
    if not all(phrases):
        return None
    return [[form.format(each) for each in own for form in _TEMPLATES] for own in phrases]


def _phrases(label: str, description: str | None, taken: set[float | None]) -> list[str]:
    if description:
        return [description]
    if (rank := polarity(label)) is None:
        name = " ".join(word for word in words(label) if word.isalpha())
        is_code = name in ("label", "class") or (name.isascii() and len(name) < 3)
        return [] if is_code else [" ".join(words(label))]
    step = int(rank) or (rank > 0) - (rank < 0)  # "somewhat good" counts as good
    # Without a class "very good", "good" covers the excellent too.
    steps = [step, 2 * step] if abs(rank) == 1 and 2 * step not in taken else [step]
    return [word for each in steps for word in _WORDS[each].split(", ")]
