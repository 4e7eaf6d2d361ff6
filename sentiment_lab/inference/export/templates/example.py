"""Labels texts on ONNX Runtime. It needs only this folder, and Python 3.11 or later.

    pip install -r requirements.txt
    python example.py "A first text" "and a second"

Given no text, it reads one per line of standard input. In your own code, `import example`.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnxruntime
from tokenizing.text.batching import Batcher
from tokenizing.text.tokenizers import Tokenizer
from tokenizing.text.vocabulary import Vocabulary

HERE = Path(__file__).parent


def read(name: str) -> Any:
    """A JSON file of this folder."""
    return json.loads((HERE / name).read_text(encoding="utf-8"))


settings = read("settings.json")
labels, batcher = settings["labels"], Batcher(**settings["batcher"])
tokenizer = Tokenizer.from_json(read("tokenizer.json"))
vocabulary = Vocabulary(read("vocabulary.json"))
session = onnxruntime.InferenceSession(HERE / "model.onnx", providers=["CPUExecutionProvider"])


def predict(texts: str | Sequence[str]) -> list[dict[str, Any]]:
    """For each text, its label and the probability of each class."""
    texts = [texts] if isinstance(texts, str) else list(texts)
    tokens = vocabulary.encode(tokenizer(texts))
    answers: list[dict[str, Any]] = [{"text": text} for text in texts]
    for rows in batcher.by_length(tokens, 8192):  # so many padded tokens to a batch
        ids, lengths = batcher.pad(tokens, rows)
        probabilities, chosen = session.run(None, {"ids": ids, "lengths": lengths})
        for row, label, values in zip(rows, chosen, probabilities.tolist(), strict=True):
            answers[row]["label"] = labels[label]
            answers[row]["probabilities"] = dict(zip(labels, values, strict=True))
    return answers


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    for answer in predict(sys.argv[1:] or [line.rstrip("\n") for line in sys.stdin]):
        print(json.dumps(answer, ensure_ascii=False))
