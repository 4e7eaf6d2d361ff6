"""`make bench`: ours and the alternative, side by side. Run it with nothing else running."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import print_markdown
from benchmarks.training import HEADER, Bench

QUICK_PARTS = ("networks", "baseline", "startup")
WITH_PEERS = ("fine_tuning", "few_labels", "students")
# On data of their own.
OWN_COMMANDS = {
    "shipping": ["--only", "choices", "pipeline", "waiting"],
    "launching": ["--only", "joblib"],
    **{part: [] for part in ("comparing", "multilabel", *WITH_PEERS)},
}
PARTS = (*QUICK_PARTS, "vectors", *OWN_COMMANDS)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", nargs="*", help="such as dataset=tweets or dataset.path=FILE")
    parser.add_argument("--size", type=int, help="training rows (default: all)")
    parser.add_argument("--quick", action="store_true", help="a small corpus and short samples")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="some parts alone")
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"), help="of the networks")
    parser.add_argument("--peers", metavar="PYTHON", help="of the environment of the peers")
    arguments = parser.parse_args()
    data = arguments.data or ["dataset=rotten_tomatoes" if arguments.quick else "dataset=imdb"]
    if size := arguments.size or (2000 if arguments.quick else None):
        data.append(f"dataset.limit={size}")
    parts = arguments.only or (QUICK_PARTS if arguments.quick else PARTS)
    print(f"{' '.join(data)}, {os.cpu_count()} cores\n")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SENTIMENT_LAB_CACHE"] = str(Path(scratch, "cache"))
        bench = Bench(data, Path(scratch), arguments.quick, arguments.device)
        tables = [getattr(bench, part)() for part in parts if part not in OWN_COMMANDS]
        print_markdown(HEADER, itertools.chain(*tables))
    for part in filter(OWN_COMMANDS.__contains__, parts):
        print(flush=True)
        command = [sys.executable, "-m", f"benchmarks.{part}", *OWN_COMMANDS[part]]
        if arguments.peers and part in WITH_PEERS:
            command += ["--peers", arguments.peers]
        subprocess.run(command, check=True)


if __name__ == "__main__":
    main()
