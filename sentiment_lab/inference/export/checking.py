"""Trying an export as a stranger would, before it is saved."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np

from sentiment_lab.errors import UserError
from sentiment_lab.inference.export.exported import readers_of
from sentiment_lab.inference.export.graphs import INSTEAD
from sentiment_lab.inference.model import Model

TOLERANCE = 1e-4

_ODD_TEXTS = [
    "",
    " ",
    "zqxj",
    "😀👍🏽",
    "房间很干净，服務不好",
    "<br />Cafe\u0301 &amp; isn’t",
    "अच्छा",
]
_TRIAL = """
import json, sys
sys.path.insert(0, '')
sys.modules.update(torch=None, sentiment_lab=None, pyarrow=None)
from example import predict
texts = json.load(sys.stdin)
print(json.dumps(predict(texts) + [predict([text])[0] for text in texts]))
"""


def check_example(folder: Path, shipped: Model, reference: Model) -> float:
    """Run the example on texts together and each alone. Returns its gap to `reference`."""
    longest = min(max(reader.batcher.max_length for reader in readers_of(shipped)), 2_000)
    texts = _ODD_TEXTS + made_up_texts(shipped, [*range(1, 41), longest, longest + 50])
    trial = subprocess.run(
        [sys.executable, "-B", "-c", _TRIAL],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
        cwd=folder,
    )
    if trial.returncode:
        cause = trial.stderr.strip().rpartition("\n")[2]
        raise UserError(f"The exported model does not run on ONNX Runtime: {cause}\n{INSTEAD}")
    found = [list(answer["probabilities"].values()) for answer in json.loads(trial.stdout)]
    gap = float(np.abs(np.array(found) - np.tile(reference.probabilities(texts), (2, 1))).max())
    if not gap <= TOLERANCE:
        raise UserError(
            f"The exported model's probabilities differ from the original's by up to {gap:.2g}, "
            f"so nothing was saved. {INSTEAD}"
        )
    return gap


def made_up_texts(shipped: Model, lengths: list[int]) -> list[str]:
    """Its words, drawn about as often as they occur, so that known n-grams form."""
    words = [word.lstrip("▁") for word in readers_of(shipped)[0].words()]
    words = [word for word in words if word.isalpha()] or ["a"]
    random = np.random.default_rng(0)
    ranks = [(len(words) + 1) ** random.random(length) - 1 for length in lengths]
    return [" ".join(words[int(rank)] for rank in text) for text in ranks]
