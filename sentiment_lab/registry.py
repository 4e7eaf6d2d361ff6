"""Saved models name their parts by stable kinds, so that code can move and files still load."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sentiment_lab.errors import UserError

# A kind, once released, keeps its meaning.
_KINDS = {
    "network": "models.neural:NeuralClassifier",
    "ngrams": "models.ngrams:NgramClassifier",
    "kernel": "models.svc:KernelClassifier",
    "transformer": "models.transformer:TransformerClassifier",
    "ensemble": "inference.ensemble:Ensemble",
    "bow": "models.bow:BagOfWords",
    "cnn": "models.cnn:CNN",
    "gru": "models.gru:GRU",
    "lstm": "models.lstm:LSTM",
    "mean": "models.mean:Mean",
    "mlp": "models.mlp:MLP",
    "word": "text.tokenizers:WordTokenizer",
    "char": "text.tokenizers:CharTokenizer",
    "whitespace": "text.tokenizers:WhitespaceTokenizer",
    "jieba": "text.tokenizers:JiebaTokenizer",
    "lemma": "text.lemma:LemmaTokenizer",
    "subword": "text.subword:SubwordTokenizer",
}
_PATHS = {kind: f"sentiment_lab.{path}" for kind, path in _KINDS.items()}
_CUSTOM = "custom:"


def kind_of(part: Callable[..., Any]) -> str:
    path = f"{part.__module__}:{part.__qualname__}"
    return next((kind for kind, known in _PATHS.items() if known == path), _CUSTOM + path)


def describe(part: partial[Any]) -> dict[str, Any]:
    """A part's kind and every constructor value, so that a changed default changes no model."""
    defaults = {
        name: parameter.default
        for name, parameter in inspect.signature(part.func).parameters.items()
        if parameter.default is not parameter.empty
    }
    return {"kind": kind_of(part.func), "settings": defaults | part.keywords}


def find_kind(kind: str, allow_code: Path | None = None) -> Any:
    if not kind.startswith(_CUSTOM):
        if kind not in _PATHS:
            raise UserError(
                f"The model has a part of the unknown kind '{kind}'. Upgrade sentiment_lab."
            )
        return pkgutil.resolve_name(_PATHS[kind])
    path = kind.removeprefix(_CUSTOM)
    if allow_code is None:
        raise UserError(
            f"The model uses the class '{path}', which is not part of sentiment_lab. If you trust "
            "that code, name its folder with --allow-code DIR (allow_code=DIR in Python)."
        )
    # Only the user's folder is trusted: a manifest must not reach any installed module.
    top = path.partition(":")[0].partition(".")[0]
    if not top.isidentifier() or not (
        (allow_code / f"{top}.py").is_file() or (allow_code / top).is_dir()
    ):
        raise UserError(f"'{allow_code}' has no {top}.py. Name the folder that defines '{path}'.")
    make_importable(allow_code)
    found = pkgutil.resolve_name(path)
    if not Path(inspect.getfile(found)).resolve().is_relative_to(allow_code.resolve()):
        raise UserError(
            f"'{path}' is defined outside '{allow_code}'. Name the folder that defines it."
        )
    return found


def restore(description: dict[str, Any], allow_code: Path | None = None) -> partial[Any]:
    return partial(find_kind(description["kind"], allow_code), **description["settings"])


def make_importable(folder: Path) -> None:
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
