"""Keeping the model that a recipe ends with small enough and fast enough, as it is exported."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

from sentiment_lab.errors import UserError
from sentiment_lab.importing import import_extra
from sentiment_lab.inference.model import MODEL_FOLDER, Model
from sentiment_lab.runs.predictions import read_texts
from sentiment_lab.runs.run import Run
from sentiment_lab.terminal import say


@dataclass
class Bounds:
    """The user's bounds, and what each run's compact export has measured. A plan stores it."""

    max_megabytes: float | None = None
    min_texts_per_second: float | None = None
    measured: dict[str, list[float]] = field(default_factory=dict)  # those two, by run

    def __post_init__(self) -> None:
        for library in ("onnx", "onnxruntime") if self else ():
            import_extra(library, "onnx")

    def __bool__(self) -> bool:
        return bool(self.max_megabytes or self.min_texts_per_second)

    def measure(self, runs: Sequence[Run], code: Path | None) -> None:
        """Export those that are new, to see how large and how fast they are."""
        for run in runs if self else ():
            if (name := run.folder.name) not in self.measured:
                self.measured[name] = _footprint(run, code)
                verdict = "within" if self.allow([run]) else "beyond"
                say(f"Exported, {name} has {self._in_words(name)}: {verdict} the bounds.")

    def allow(self, runs: Sequence[Run]) -> bool:
        """Whether an ensemble of these would meet them. Its members' sizes and times add up."""
        if not self:
            return True
        sizes, speeds = zip(*(self.measured[run.folder.name] for run in runs), strict=True)
        speed = 1 / sum(1 / each for each in speeds)
        small = not self.max_megabytes or sum(sizes) <= self.max_megabytes
        return small and speed >= (self.min_texts_per_second or 0)

    def members(self, best_first: Sequence[Run]) -> list[Run]:
        """The best run that meets them, and each further one that there is room for."""
        chosen: list[Run] = []
        for run in best_first:
            chosen += [run] if self.allow([*chosen, run]) else []
        if not chosen:
            found = "".join(f"\n  {name}: {self._in_words(name)}" for name in self.measured)
            raise UserError(
                "No run meets max_megabytes and min_texts_per_second. Loosen them, or take one of "
                f"the runs in '{best_first[0].folder.parent}':{found}"
            )
        return chosen

    def _in_words(self, name: str) -> str:
        return "{:.2f} MB and {:,.0f} texts a second".format(*self.measured[name])


def _footprint(run: Run, code: Path | None) -> list[float]:
    from sentiment_lab.inference.export.measuring import measure_export

    stored = read_texts(run.folder, run.record.fingerprints["val"])
    assert stored is not None
    texts = stored["text"].to_pylist()
    model = Model.load(run.folder / MODEL_FOLDER, code)
    return list(astuple(measure_export(model, texts, compact=True)))
