"""A baseline that takes its process down, as one that runs out of memory does."""

import os
import signal

from sentiment_lab.models.naive_bayes import NaiveBayes


class Dying(NaiveBayes):
    def solve(self, *arguments):
        if os.environ.get("FAULT") == f"alpha={self.alpha}":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().solve(*arguments)
