"""A run with `teacher=RUN`: which rows can score it, and what its model has then seen."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sentiment_lab.config.resolved import Config, build_learner
from sentiment_lab.data.corpus import Corpus
from sentiment_lab.data.duplicates import joined, text_hashes
from sentiment_lab.errors import UserError
from sentiment_lab.inference.model import Model
from sentiment_lab.runs.rows import Hashes
from sentiment_lab.tasks.calibration import Calibration
from sentiment_lab.terminal import say

if TYPE_CHECKING:
    from sentiment_lab.training.distillation.student import Student


@dataclass(frozen=True)
class Teaching:
    """A student, with the corpus that it can fairly be fitted and scored on."""

    student: "Student"
    corpus: Corpus  # without held-out rows, if the teacher has seen any of them

    def seen(self) -> Hashes:
        """Of the texts that the student has learned from, itself or through its teacher."""
        own = self.corpus.train.hashes, text_hashes(self.corpus.unlabelled())
        return joined([*own, self.student.teacher.seen])

    def settled(self, model: Model) -> Model:
        """An unscored student has learned its teacher's calibration, and takes its decision."""
        if model.calibration.fitted:
            return model
        teacher, task = self.student.teacher.model, model.task
        if (task.metric, task.threshold) == (teacher.task.metric, teacher.task.threshold):
            task = teacher.task
        return replace(model, task=task, calibration=Calibration(fitted=teacher.calibration.fitted))


def teaching_of(config: Config, corpus: Corpus, code: Path | None) -> Teaching | None:
    """For a job's config and its data; None if it has no teacher."""
    if not config.get("teacher"):
        return None
    from sentiment_lab.training.distillation.student import Student  # these import torch
    from sentiment_lab.training.distillation.teacher import Teacher

    teacher = Teacher.load(Path(config["teacher"]), code)
    if teacher.model.labels != corpus.labels:
        raise UserError(
            f"The teacher answers [{','.join(teacher.model.labels)}], and the data has "
            f"[{','.join(corpus.labels)}]. Give the data the same classes in the same order, "
            "with dataset.label_map or dataset.classes, or name another teacher."
        )
    held_out = corpus.val.texts + corpus.test.texts
    if seen := teacher.rows_seen(corpus):
        say(
            f"The teacher has seen {seen:,} of the rows that would score this student, so it "
            "is left unscored."
        )
        corpus = replace(corpus, val=corpus.val.none(), test=corpus.test.none(), folds=None)
    elif corpus.folds is not None:
        held_out = corpus.scored("test").texts
    learner, hashes = build_learner(config), text_hashes(held_out)
    return Teaching(Student(learner, teacher, config["made_up_texts"], hashes), corpus)
