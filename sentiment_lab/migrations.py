"""Bringing what an earlier release stored up to today's format."""

from pathlib import Path
from typing import Any

from sentiment_lab.errors import UserError

FORMAT = 2  # of records, plans and models alike

# The classes that stored configs and plans, and YAML files copied from conf/, may name.
_RENAMED = {
    "models.recurrent.GRU": "models.gru.GRU",
    "models.recurrent.LSTM": "models.lstm.LSTM",
    "training.kernel.KernelLearner": "training.learners.kernel.KernelLearner",
    "training.kernel.SVC": "models.svc.SVC",
    "training.neural.NeuralLearner": "training.learners.neural.NeuralLearner",
    "training.neural.Patience": "training.learners.network.Patience",
    "training.ngrams.NBSVM": "models.nbsvm.NBSVM",
    "training.ngrams.NaiveBayes": "models.naive_bayes.NaiveBayes",
    "training.ngrams.NgramLearner": "training.learners.ngrams.NgramLearner",
    "training.optimizers.Adam": "training.lightning.optimizers.Adam",
    "training.optimizers.SGD": "training.lightning.optimizers.SGD",
    "training.regimen.Patience": "training.learners.network.Patience",
    "training.transformer.Transformer": "models.transformer.Transformer",
    "training.transformer.TransformerLearner": "training.learners.transformer.TransformerLearner",
}
_PACKAGE = "sentiment_lab."


def current_path(target: str) -> str:
    """Where the class that a `_target_` names is today."""
    moved = target.startswith(_PACKAGE) and _RENAMED.get(target.removeprefix(_PACKAGE))
    return _PACKAGE + moved if moved else target


def as_meant_in_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    """Of a run's settings by dotted key: those that must now be stated, to mean what they did."""
    stated: dict[str, Any] = {}
    if "tokenizer.lowercase" in settings:
        stated["tokenizer.fold_case"] = settings.get("tokenizer.fold_case", False)
    if settings.get("class_weights", "") is None and settings.get("metric") != "accuracy":
        stated["class_weights"] = "none"
    if "model.freeze" in settings:  # a transformer
        stated["model.prefix"] = settings.get("model.prefix", "")
        stated["model.frozen_layers"] = settings.get("model.frozen_layers", 0)
    return stated


def format_of(stored: dict[str, Any], path: Path) -> int:
    """The format of a stored record, plan or manifest, unless it is newer than this release."""
    found: int = stored.get("format", 1)  # the first plans had no number
    if found > FORMAT:
        raise UserError(
            f"{path} has format {found}, and this version reads up to {FORMAT}. "
            "Upgrade sentiment_lab."
        )
    return found
