"""A folder that labels texts on ONNX Runtime, with neither torch nor sentiment_lab installed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata, resources
from pathlib import Path

from sentiment_lab.errors import UserError
from sentiment_lab.files import atomic, check_vacant, write_text
from sentiment_lab.inference.export.checking import check_example
from sentiment_lab.inference.export.exported import readers_of
from sentiment_lab.inference.export.graphs import INSTEAD, exported
from sentiment_lab.inference.model import Model
from sentiment_lab.models.graphs.graph import Graph
from sentiment_lab.text.tokenizers import Tokenizer

_PACKAGE = resources.files("sentiment_lab")
_TEMPLATES = _PACKAGE / "inference/export/templates"
# What an export runs. These modules import each other by relative names, so a copy works anywhere.
_RUNTIME = {
    "": "errors importing registry settings unicode",
    "text": "batching chinese lemma pretrained reader standard subword threads tokenizers "
    "tokens vocabulary",
    "inference/export": "session",
}


def export(model: Model, folder: Path) -> float:
    """Returns the largest difference from the original's probabilities that the check found."""
    check_vacant(folder)
    shipped = exported(model, Graph())
    with drafted(shipped, folder) as draft:
        return check_example(draft, shipped, model)


@contextmanager
def drafted(shipped: Model, folder: Path) -> Iterator[Path]:
    """Write an `exported` model and its examples. They become `folder` if no error follows."""
    tokenizers = [reader.tokenizer for reader in readers_of(shipped)]
    for tokenizer in tokenizers:
        if not type(tokenizer).__module__.startswith("sentiment_lab."):
            raise UserError(
                f"The model cannot be exported, because its tokenizer, {type(tokenizer).__name__}, "
                f"is your own class and needs sentiment_lab to run. {INSTEAD}"
            )
    with atomic(folder.resolve()) as draft:
        shipped.save(draft)  # first, so that the examples have no checksums and may be edited
        write_text(draft / "requirements.txt", _requirements(tokenizers))
        _copy_runtime(draft / "tokenizing")
        portable = all(tokenizer.standard() for tokenizer in tokenizers)
        for name in ["example.py", *(["example.mjs", "package.json"] if portable else [])]:
            (draft / name).write_bytes((_TEMPLATES / name).read_bytes())
        yield draft


def _copy_runtime(package: Path) -> None:
    for part, modules in _RUNTIME.items():
        (package / part).mkdir(parents=True)
        (package / part / "__init__.py").touch()
        for module in modules.split():
            source = _PACKAGE / part / f"{module}.py"
            (package / part / source.name).write_bytes(source.read_bytes())
    (package / "text/chunks.py").write_bytes((_TEMPLATES / "chunks.py").read_bytes())


def _requirements(tokenizers: list[Tokenizer]) -> str:
    """Dictionaries and Unicode tables decide where words end, so their versions are pinned."""
    pinned = {"regex", *(name for tokenizer in tokenizers for name in tokenizer.libraries)}
    pinned |= {"opencc" for tokenizer in tokenizers if tokenizer.fold_chinese}
    lines = ["annotated-types", "numpy>=2", "onnxruntime>=1.20"]
    lines += [f"{name}=={metadata.version(name)}" for name in sorted(pinned)]
    return "\n".join(lines) + "\n"
