"""A folder that labels texts on ONNX Runtime, with neither torch nor sentiment_lab installed."""

import json
import re
import subprocess
import sys
from dataclasses import asdict
from importlib import metadata, resources
from pathlib import Path

import numpy as np

from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic, check_vacant, write_json, write_text
from sentiment_lab.inference.export.graphs import to_onnx
from sentiment_lab.inference.model import Model
from sentiment_lab.models.classifier import TokenClassifier
from sentiment_lab.registry import kind_of
from sentiment_lab.text.batching import Batcher
from sentiment_lab.text.tokenizers import Tokenizer
from sentiment_lab.text.vocabulary import RESERVED

TOLERANCE = 1e-4

_PACKAGE = resources.files("sentiment_lab")
_CLASSIFIERS = ("network", "ngrams", "kernel")
_LIBRARIES = {"jieba": ["rjieba"], "lemma": ["simplemma"], "subword": ["tokenizers"]}
_ODD_TEXTS = [
    "",
    " ",
    "zqxj",
    "😀👍🏽",
    "房间很干净，服務不好",
    "<br />Cafe\u0301 &amp; isn’t",
    "अच्छा",
]
_INSTEAD = "Use it through predict, serve or sentiment_lab.load instead."
# Runs the example as a stranger would: importing torch or sentiment_lab fails.
_TRIAL = """
import json, sys
sys.path.insert(0, '')
sys.modules.update(torch=None, sentiment_lab=None)
from example import predict
texts = json.load(sys.stdin)
print(json.dumps(predict(texts) + [predict([text])[0] for text in texts]))
"""


def export(model: Model, folder: Path) -> float:
    """Returns the largest difference from the original's probabilities that the check found."""
    classifier = model.classifier
    if not isinstance(classifier, TokenClassifier) or kind_of(type(classifier)) not in _CLASSIFIERS:
        raise UserError(
            f"Models of the kind '{kind_of(type(classifier))}' cannot be exported. {_INSTEAD}"
        )
    tokenizer = classifier.tokenizer
    if not type(tokenizer).__module__.startswith("sentiment_lab."):
        raise UserError(
            f"The model cannot be exported, because its tokenizer, {type(tokenizer).__name__}, "
            f"is your own class and needs sentiment_lab to run. {_INSTEAD}"
        )
    check_vacant(folder)
    runner = getattr(classifier, "runner", None)
    batcher = runner.batcher if runner else Batcher(2**31 - 1, "start")  # baselines read it all
    with atomic(folder.resolve()) as draft:
        write_json(draft / "settings.json", {"labels": model.labels, "batcher": asdict(batcher)})
        write_json(draft / "tokenizer.json", tokenizer.to_json())
        write_json(draft / "vocabulary.json", classifier.vocabulary.words)
        write_text(draft / "requirements.txt", _requirements(tokenizer))
        example = (_PACKAGE / "inference/export/templates/example.py").read_text("utf-8")
        write_text(draft / "example.py", example)
        for part in (type(tokenizer), Batcher, type(classifier.vocabulary)):
            _copy_module(part.__module__, draft / "tokenizing")
        (draft / "model.onnx").write_bytes(to_onnx(model).SerializeToString())
        return _check(model, draft, _trial_texts(classifier, min(batcher.max_length, 2_000)))


def _copy_module(name: str, package: Path) -> None:
    """The export tokenizes with a copy of this very code, and of the modules that it imports."""
    path = name.removeprefix("sentiment_lab.").replace(".", "/") + ".py"
    if not (package / path).exists():
        source = (_PACKAGE / path).read_text("utf-8")
        write_text(package / path, re.sub(r"\bsentiment_lab\.(?=[\w{])", "tokenizing.", source))
        (package / path).with_name("__init__.py").touch()
        for imported in re.findall(r"^\s*from (sentiment_lab\.\S+) import", source, re.MULTILINE):
            _copy_module(imported, package)


def _requirements(tokenizer: Tokenizer) -> str:
    """Dictionaries and Unicode tables decide where words end, so their versions are pinned."""
    pinned = ["regex", "pyarrow", *_LIBRARIES.get(kind_of(type(tokenizer)), [])]
    pinned += ["opencc"] * tokenizer.fold_chinese
    lines = ["annotated-types", "numpy>=2", "onnxruntime>=1.20"]
    return "\n".join([*lines, *(f"{name}=={metadata.version(name)}" for name in pinned)]) + "\n"


def _trial_texts(classifier: TokenClassifier, longest: int) -> list[str]:
    """Words drawn about as often as they occur, so that known n-grams form, at many lengths."""
    words = classifier.vocabulary.words[len(RESERVED) :] or ["a"]
    random = np.random.default_rng(0)
    lengths = [*range(1, 41), longest, longest + 50]
    ranks = [(len(words) + 1) ** random.random(length) - 1 for length in lengths]
    return _ODD_TEXTS + [" ".join(words[int(rank)] for rank in text) for text in ranks]


def _check(model: Model, folder: Path, texts: list[str]) -> float:
    """Compare the texts together and each alone."""
    trial = subprocess.run(
        [sys.executable, "-B", "-c", _TRIAL],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
        cwd=folder,
    )
    if trial.returncode:
        cause = trial.stderr.strip().rpartition("\n")[2]
        raise UserError(f"The exported model does not run on ONNX Runtime: {cause}\n{_INSTEAD}")
    found = [list(answer["probabilities"].values()) for answer in json.loads(trial.stdout)]
    gap = float(np.abs(np.array(found) - model.probabilities(texts + texts)).max())
    if not gap <= TOLERANCE:
        raise UserError(
            f"The exported model's probabilities differ from the original's by up to {gap:.2g}, "
            f"so nothing was saved. {_INSTEAD}"
        )
    return gap
