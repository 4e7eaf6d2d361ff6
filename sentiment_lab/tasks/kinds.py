"""The kinds of task, by their names in a model's manifest."""

from sentiment_lab.tasks.classification import Classification
from sentiment_lab.tasks.multilabel import MultiLabel
from sentiment_lab.tasks.rating import Rating
from sentiment_lab.tasks.task import Task

KINDS: dict[str, type[Task]] = {each.kind: each for each in (Classification, Rating, MultiLabel)}
