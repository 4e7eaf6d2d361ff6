"""Saved models name their parts by stable kinds, so that code can move and files still load."""

import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from .errors import UserError

# A kind, once released, keeps its meaning.
_KINDS = {
    "network": "models.neural:NeuralClassifier",
    "ngrams": "models.ngrams:NgramClassifier",
    "kernel": "models.svc:KernelClassifier",
    "transformer": "models.transformer:TransformerClassifier",
    "ensemble": "inference.ensemble:Ensemble",
    "export": "inference.export.exported:Exported",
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
    "pretrained": "text.pretrained:PretrainedTokenizer",
}
_PATHS = {kind: f"{__package__}.{path}" for kind, path in _KINDS.items()}  # exports hold a copy
_CUSTOM = "custom:"


def kind_of(part: Callable[..., Any]) -> str:
    """The name under which a class is saved. That of a user's class tells its source's version."""
    path = f"{part.__module__}:{part.__qualname__}"
    known = (kind for kind, own in _PATHS.items() if own == path)
    return next(known, None) or f"{_CUSTOM}{path}@{source_hash(part)}"


def name_of(part: Callable[..., Any]) -> str:
    """A class's short name, for a reader."""
    return part.__name__ if (kind := kind_of(part)).startswith(_CUSTOM) else kind


@cache
def source_hash(part: Callable[..., Any]) -> str:
    """Changes with the file that defines a class, and with the files beside it that it imports."""
    top = sys.modules.get(part.__module__.partition(".")[0])
    if not (
        file := getattr(top, "__file__", None) or next(iter(getattr(top, "__path__", ())), None)
    ):
        return ""  # defined in a notebook
    root = Path(file).parent.parent if Path(file).name == "__init__.py" else Path(file).parent
    sources: dict[str, str] = {}
    waiting = [sys.modules[part.__module__]]
    while waiting:
        module = waiting.pop()
        name, path = module.__name__, Path(getattr(module, "__file__", None) or "")
        own = path.is_relative_to(root / name.partition(".")[0]) or path.parent == root
        is_library = name.startswith("sentiment_lab") or "site-packages" in path.parts
        if own and not is_library and path.suffix == ".py" and name not in sources:
            sources[name] = path.read_text("latin-1")
            waiting += filter(None, map(inspect.getmodule, list(vars(module).values())))
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]


def describe(part: partial[Any]) -> dict[str, Any]:
    """A part's kind and every constructor value, so that a changed default changes no model."""
    defaults = {
        name: parameter.default
        for name, parameter in inspect.signature(part.func).parameters.items()
        if parameter.default is not parameter.empty
    }
    return {"kind": kind_of(part.func), "settings": defaults | part.keywords}


def find_kind(kind: str, allow_code: Path | None = None) -> Any:
    """The class of a saved kind. A user's own is imported only from `allow_code`."""
    if not kind.startswith(_CUSTOM):
        if kind not in _PATHS:
            raise UserError(
                f"The model has a part of the unknown kind '{kind}'. Upgrade sentiment_lab."
            )
        return pkgutil.resolve_name(_PATHS[kind])
    path, _, version = kind.removeprefix(_CUSTOM).partition("@")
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
    if version and version != source_hash(found):
        from sentiment_lab.terminal import say

        say(f"The code of '{path}' has changed since the model was trained. Its answers may too.")
    return found


def restore(description: dict[str, Any], allow_code: Path | None = None) -> partial[Any]:
    """The reverse of `describe`."""
    return partial(find_kind(description["kind"], allow_code), **description["settings"])


def make_importable(folder: Path) -> None:
    """Let Python find the modules in a user's folder."""
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
