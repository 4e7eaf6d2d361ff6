"""Bringing what an earlier release stored up to today's format."""

# The classes that stored configs and plans, and YAML files copied from conf/, may name.
_RENAMED = {
    "models.recurrent.GRU": "models.gru.GRU",
    "models.recurrent.LSTM": "models.lstm.LSTM",
    "training.kernel.KernelLearner": "training.learners.kernel.KernelLearner",
    "training.kernel.SVC": "models.svc.SVC",
    "training.neural.NeuralLearner": "training.learners.neural.NeuralLearner",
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
