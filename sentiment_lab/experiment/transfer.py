"""The test rows of a built-in corpus, for scoring a model that was trained on other data."""

from collections.abc import Mapping, Sequence
from typing import Any

from sentiment_lab.config.compose import Composer
from sentiment_lab.config.resolved import build
from sentiment_lab.data.builtin import BUILTINS
from sentiment_lab.data.corpus import Split
from sentiment_lab.data.readers.options import Options
from sentiment_lab.errors import UserError, suggest
from sentiment_lab.inference.evaluation import relabelled
from sentiment_lab.inference.model import Model


def builtin_test(
    name: str, model: Model, label_map: Mapping[str, str], by: Sequence[str] = ()
) -> Split:
    """The rows that `dataset=NAME` is tested on, as `read_labelled` gives those of a file."""
    if name not in (names := BUILTINS.keys() - {"file"}):
        raise UserError(f"There is no built-in corpus '{name}'. {suggest(name, names)}")
    composer = Composer(None, only=("dataset",))
    typed = composer.parse([f"dataset={name}"], False)
    settings: Any = composer.compose([values[0] for values in typed.values()]).config["dataset"]
    corpus = build(settings | ({"slice_columns": list(by)} if by else {})).load()
    matched = model.schema.match(corpus.labels, model.labels, label_map, Options(prefix="--"))
    rows = relabelled(corpus.scored("test"), [matched[one] for one in corpus.labels], model.task)
    if not len(rows):
        raise UserError("--label-map drops every row.")
    return rows
