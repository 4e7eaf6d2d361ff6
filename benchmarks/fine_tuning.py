"""`model=transformer` and `model=probe` beside Hugging Face's Trainer, each as a whole command."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.few_labels import ENCODER, PREFIX
from benchmarks.measuring import OURS, load, print_markdown, run
from sentiment_lab.models.fast.onednn import cpu_has_bfloat16
from sentiment_lab.runs.record import Record, find_runs


def compare(data: list[str], python: str, folder: Path) -> Iterator[list[str]]:
    corpus, epochs = load(*data), 0

    def row(name: str, seconds: float, passes: int, accuracy: float) -> list[str]:
        speed = passes * len(corpus.train) / seconds
        return [name, f"{seconds:.0f}", f"{speed:.0f}", f"{100 * accuracy:.1f}"]

    for model in ("probe", "transformer"):
        words = [*data, f"model={model}", f"model.name={ENCODER}", f"output_dir={folder / model}"]
        done = run(*OURS, *words, SENTIMENT_LAB_CACHE=str(folder / "cache" / model))
        record = Record.read(find_runs(folder / model)[0])
        epochs = record.training.get("epochs", 1)
        yield row(f"`model={model}`", done.seconds, epochs, record.metrics["test"]["accuracy"])
    job = {"encoder": ENCODER, "prefix": PREFIX, "epochs": epochs, "bfloat16": cpu_has_bfloat16()}
    for name in ("train", "val", "test"):
        job[name] = getattr(corpus, name).texts, getattr(corpus, name).targets.tolist()
    (folder / "job.json").write_text(json.dumps(job), "utf-8")
    done = run(python, Path(__file__).with_name("trainer_run.py"), folder / "job.json")
    yield row("`Trainer`", done.seconds, epochs, float(done.output.split()[-1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.fine_tuning", description=__doc__)
    parser.add_argument("data", nargs="*", default=["dataset=rotten_tomatoes"])
    parser.add_argument(
        "--peers", metavar="PYTHON", required=True, help="of the peers' environment"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = compare(arguments.data, arguments.peers, Path(scratch))
        print_markdown(["Method", "Seconds", "Rows a second", "Test accuracy"], rows)
