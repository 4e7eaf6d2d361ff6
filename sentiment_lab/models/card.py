"""How a pretrained encoder's makers say that it should be used."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sentiment_lab.files import read_json

# The e5 family prescribes its prefix in prose only, for classification too.
_E5 = re.compile(r"(multilingual-)?e5-(small|base|large)(-v2|-unsupervised)?")


@dataclass(frozen=True)
class Card:
    """What goes before each text, which tokens make its vector, and how many were trained on."""

    prefix: str = ""
    pooling: Literal["mean", "first"] = "mean"
    max_length: int | None = None


def read_card(name: str, revision: str | None = None) -> Card:
    """From the files of Sentence Transformers, where an encoder has them."""
    from transformers.utils import cached_file

    def read(file: str) -> dict[str, Any]:
        try:
            found = cached_file(name, file, revision=revision)
        except OSError:
            return {}
        return read_json(Path(found)) if found else {}

    prompts = read("config_sentence_transformers.json").get("prompts") or {}
    pooling = read("1_Pooling/config.json")
    first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    return Card(
        prompts.get("classification") or ("query: " if _E5.fullmatch(Path(name).name) else ""),
        "first" if first else "mean",
        read("sentence_bert_config.json").get("max_seq_length"),
    )
