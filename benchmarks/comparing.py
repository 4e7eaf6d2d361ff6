"""`compare` and `report` on 200 runs of IMDB's size, against `python -c "import torch"`."""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import IMPORT_TORCH, OURS, run

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from fabricated import make_run, make_split

REPEATS = 5


def fabricate(folder: Path, configurations: int, seeds: int) -> None:
    val, test = make_split(2_500, words=230), make_split(25_000, start=2_500, words=230)
    for number in range(configurations):
        model = ("cnn", "gru", "lstm", "mean")[number % 4]
        settings = {"optimizer.lr": 1e-4 * 1.02**number, "batch_size": 16 << number % 5}
        for seed in range(seeds):
            make_run(folder, model, seed, 1.5 + number / 1000, settings, val=val, test=test)


def measure(configurations: int, seeds: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, page = Path(name), Path(name) / "report.html"
        fabricate(folder, configurations, seeds)
        rounds = [  # interleaved, so that noise falls on all three alike
            (
                run(*IMPORT_TORCH).seconds,
                run(*OURS, "compare", folder).seconds,
                run(*OURS, "report", folder, "--output", page).seconds,
            )
            for _ in range(REPEATS)
        ]
        torch, compare, report = map(statistics.median, zip(*rounds, strict=True))
        print(
            f"{configurations} configurations x {seeds} seeds: import torch {torch:.2f} s; "
            f"compare {compare:.2f} s ({compare / torch:.2f}x); "
            f"report {report:.2f} s ({report / torch:.2f}x), {page.stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    print("Targets: compare under 1x on a few runs and 2x on 200; report under 15x and 10 MB")
    for shape in ((2, 3), (40, 5), (200, 1)):
        measure(*shape)
