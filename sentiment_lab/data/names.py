"""What people call their columns and classes."""

import re
import unicodedata


def _listed(names: str) -> frozenset[str]:
    return frozenset(names.split())


TEXT_NAMES = _listed(
    "text texts review reviews body content contents sentence sentences phrase tweet tweets "
    "comment comments message feedback document opinion utterance texte texto avis commentaire "
    "comentario reseña kommentar recensione отзыв текст 评论 評論 评价 評價 内容 內容 文本 "
    "评论内容 評論內容 评价内容 正文 本文 レビュー 리뷰"
)
LABEL_NAMES = _listed(
    "label labels sentiment sentiments polarity etiqueta "
    "sentimiento étiquette stimmung метка 标签 標籤 情感 情绪 情緒 ラベル"
)
_RATING_NAMES = _listed("rating ratings star stars score overall grade sterne 评分 評分 星级 星級")
# Often the label, but `class` may be business or economy, and `score` a count of votes.
LIKELY_LABEL_NAMES = _listed("class target emotion liked y") | _RATING_NAMES
COLUMN_NAMES = TEXT_NAMES | LABEL_NAMES | LIKELY_LABEL_NAMES
_REPLY_NAMES = _listed("reply replies response developer owner seller")
SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "development"], "val"),
    **dict.fromkeys(["test", "testing"], "test"),
}

# The column by which a sheet of `suggest` is known, and what it says of each row.
SUGGESTED, PICKED, RANDOM = "suggested_as", "picked", "random"

_POLARITY = {
    name: rank
    for rank, names in {
        -1: "negative neg bad no false dislike disliked unhappy rotten negativ negativo négatif "
        "负面 負面 负向 負向 消极 消極 差评 差評 差 负 負 - 👎",
        0: "neutral neu mixed neutre neutro 中性 中立 中评 中評",
        1: "positive pos good yes true like liked happy fresh recommended positiv positivo "
        "positif 正面 正向 积极 積極 好评 好評 好 正 + 👍",
    }.items()
    for name in names.split()
}
_MODIFIERS = {"very": 2, "extremely": 2, "strongly": 2, "somewhat": 0.5, "not": -1, "non": -1}


def words(name: str) -> list[str]:
    """`Review Text`, `review_text` and `reviewText` all give ["review", "text"]."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold()) or [name.strip()]


def column_key(name: str) -> str:
    """Equal for all spellings of one column's name."""
    return "".join(words(name))


def is_text_name(name: str) -> bool:
    """`review_text` and `text_a` are; `review_id` and `review_title` are not."""
    parts = [part for part in words(name) if len(part) > 1 and not part.isdigit()]
    return 0 < len(parts) <= 3 and parts[-1] in TEXT_NAMES and not is_reply_name(name)


def is_reply_name(name: str) -> bool:
    """`replyContent` and `owner_response` are the answer to a review."""
    return not _REPLY_NAMES.isdisjoint(words(name))


def is_label_name(name: str) -> bool:
    """`airline_sentiment` and `label_text` are; `sentiment_confidence` is not."""
    *start, last = words(name)
    return last in LABEL_NAMES or (last in ("text", "name") and "".join(start) in LABEL_NAMES)


def may_be_label_name(name: str) -> bool:
    """`rating` and `class` often name the label, and sometimes something else."""
    return words(name)[-1] in LIKELY_LABEL_NAMES


def is_rating_name(name: str) -> bool:
    """`stars`, `review_score` and `4 stars` are; `rating_id` is not."""
    parts = words(name)
    return not _RATING_NAMES.isdisjoint(parts) and parts[-1] != "id"


def polarity(label: str) -> float | None:
    """Below zero for a negative class, above it for a positive one, None if unrecognised."""
    parts = [part for part in words(label) if part not in TEXT_NAMES]  # as in positiveReviews
    if not parts or len(parts) > 2 or parts[-1] not in _POLARITY:
        return None
    factor = _MODIFIERS.get(parts[0]) if len(parts) == 2 else 1
    return None if factor is None else factor * _POLARITY[parts[-1]]


def as_number(cell: str) -> float | None:
    """The number that a cell spells, with a decimal point or comma; else None."""
    cell = cell.strip().replace("\u2212", "-")
    if re.fullmatch(r"[+-]?(\d{1,15}([.,]\d*)?|\.\d+)([eE][+-]?\d\d?)?", cell):
        return float(cell.replace(",", "."))
    return None


def as_csv_text(cell: str) -> str:
    """A cell that a spreadsheet shows and does not run.

    A text that looks guarded already gets another `'`, so that taking one off is always right.
    """
    bare = cell.lstrip("'")
    is_formula = bare.startswith(("=", "+", "-", "@")) and as_number(bare) is None
    return f"'{cell}" if is_formula else cell
