"""The learner that gives another learner more rows, with a teacher's answers as their targets."""

import time
from dataclasses import dataclass, replace
from itertools import compress
from typing import ClassVar

import numpy as np

from sentiment_lab.data.corpus import Split
from sentiment_lab.data.duplicates import has_copy_among
from sentiment_lab.models.classifier import Classifier
from sentiment_lab.runs.rows import Hashes
from sentiment_lab.tasks.calibration import Floats
from sentiment_lab.terminal import progress
from sentiment_lab.training.distillation.made_up import made_up
from sentiment_lab.training.distillation.teacher import Teacher
from sentiment_lab.training.learner import Context, Learner, TrainingData

_LABEL_SHARE = 0.5  # of a labelled row's target; the rest is the teacher's answer
_ASKING_SHARE = 0.6  # of the time that a budget leaves
_TEXTS_AT_ONCE = 4_096


@dataclass(frozen=True)
class Student:
    """Fits `learner` to a teacher's answers for real texts, single words and made-up texts."""

    learner: Learner
    teacher: Teacher
    made_up_texts: int
    held_out: Hashes  # of the rows that will score it, which no word or made-up text may resemble

    depends_on_seed: ClassVar[bool] = True
    needs_labels: ClassVar[bool] = False

    def fit(self, data: TrainingData, context: Context) -> Classifier:
        with context.stage("teach"):
            rows = self._rows(data, context)
        return self.learner.fit(replace(data, train=rows, unlabelled=list), context)

    def _rows(self, data: TrainingData, context: Context) -> Split:
        labelled, unlabelled = data.train.texts, list(dict.fromkeys(data.unlabelled()))
        words = self.teacher.words(labelled + unlabelled)
        made = made_up(labelled + unlabelled, words, self.made_up_texts)
        kinds = {
            "labelled": labelled,
            "unlabelled": unlabelled,
            "words": self._unlike_held_out(words),
            "made_up": self._unlike_held_out(made),
        }
        context.notes["taught"] = counts = {kind: len(texts) for kind, texts in kinds.items()}
        context.say(
            "Teacher   {} answers {labelled:,} labelled texts, {unlabelled:,} unlabelled ones, "
            "{words:,} words and {made_up:,} made-up texts".format(
                self.teacher.run.record.title, **counts
            )
        )
        texts = [text for some in kinds.values() for text in some]
        targets = self._answers(texts, len(labelled), context)
        own = targets[: len(labelled)]
        own += _LABEL_SHARE * (data.task.distributions(data.train.targets) - own)
        ids = np.arange(len(targets))  # as keys too: no row here is drawn for a split
        return Split(texts[: len(ids)], targets.astype(np.float32), ids, str, ids)

    def _unlike_held_out(self, texts: list[str]) -> list[str]:
        return list(compress(texts, ~has_copy_among(texts, self.held_out)))

    def _answers(self, texts: list[str], at_least: int, context: Context) -> Floats:
        """For all the texts, or under a budget for as many of the first as there is time for."""
        started, answers = time.monotonic(), []
        allowed = (context.deadline.at - started) * _ASKING_SHARE if context.deadline else np.inf
        for start in progress(range(0, len(texts), _TEXTS_AT_ONCE), desc="Teaching", unit="block"):
            if start >= max(at_least, 1) and time.monotonic() - started > allowed:
                context.say(f"The budget held the teacher to the first {start:,} of those.")
                context.notes["taught"]["answered"] = start
                break
            answers.append(self.teacher.model.probabilities(texts[start : start + _TEXTS_AT_ONCE]))
        return np.concatenate(answers)
