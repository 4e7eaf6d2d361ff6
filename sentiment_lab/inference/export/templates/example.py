"""Labels texts on ONNX Runtime. It needs only this folder, and Python 3.11 or later.

    pip install -r requirements.txt
    python example.py "A first text" "and a second"

Given no text, it reads one per line of standard input. In your own code, `import example`.
"""

import json
import sys
from collections.abc import Sequence
from itertools import compress
from operator import mul
from pathlib import Path
from typing import Any

from tokenizing.inference.export.session import Session

HERE = Path(__file__).parent

settings = json.loads((HERE / "settings.json").read_bytes())
labels, ratings = settings["labels"], settings["ratings"]
session = Session.load(HERE)


def predict(texts: str | Sequence[str]) -> list[dict[str, Any]]:
    """For each text, its label and the probability of each class."""
    texts = [texts] if isinstance(texts, str) else list(texts)
    if not texts:
        return []
    probabilities, chosen = (output.tolist() for output in session.run(texts))
    return list(map(_answer, texts, chosen, probabilities))


def _answer(text: str, chosen: int | list[bool], probabilities: list[float]) -> dict[str, Any]:
    answer: dict[str, Any] = {"text": text}
    if isinstance(chosen, list):  # a model that gives several labels
        answer["labels"] = list(compress(labels, chosen))
    else:
        answer["label"] = labels[chosen]
    if ratings:
        answer["score"] = sum(map(mul, ratings, probabilities))
    return answer | {"probabilities": dict(zip(labels, probabilities, strict=True))}


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    for answer in predict(sys.argv[1:] or [line.rstrip("\n") for line in sys.stdin]):
        print(json.dumps(answer, ensure_ascii=False))
