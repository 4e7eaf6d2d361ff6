"""How long a network may train, if it is to be scored by a deadline."""

import time

import numpy as np

from sentiment_lab.models.runner import Runner
from sentiment_lab.terminal import say
from sentiment_lab.text.tokens import Tokens
from sentiment_lab.training.learner import TEXTS_TIMED, Deadline, Pruned


def time_to_train(runner: Runner, texts: Tokens, width: int, deadline: Deadline) -> int:
    """The seconds that are left once the deadline's texts, which are like `texts`, have had theirs.

    `width` is that of the network's outputs. Raises `Pruned` if it is not worth starting.
    """
    sample = texts.select(np.linspace(0, len(texts) - 1, TEXTS_TIMED).astype(int))
    runner.outputs(sample.select([0]), width)  # the first call is slow
    started = time.monotonic()
    runner.outputs(sample, width)
    scoring = (time.monotonic() - started) / len(sample) * deadline.texts
    left = deadline.at - time.monotonic() - scoring
    if left < scoring / 2:
        say(
            f"There is no time for this model: the budget leaves {max(left + scoring, 0):.1f} s, "
            f"and scoring alone takes {scoring:.1f} s."
        )
        raise Pruned
    return max(round(left), 1)
