"""`make bench`: ours and the alternative, side by side. Run it with nothing else running.

By default it measures speed. The options are for networks, baseline, startup and vectors, and the
data and its size also for overview. The other parts have data of their own.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import CORE_PYTHON, print_markdown
from benchmarks.training import HEADER, Bench

QUICK = ("networks", "baseline", "startup")
ON_CHOSEN_DATA = (*QUICK, "vectors")  # the methods of `Bench`
# Each other part is a script. Here is what follows `python -m benchmarks.`.
SPEED = {
    "tweets": "__main__ dataset=tweets --only networks baseline",
    "overview": "overview",
    "comparing": "comparing",
    "overhead": f"launching --only overhead --core {CORE_PYTHON}",
    "launching": "launching --only joblib",
    "shipping": "shipping --only choices pipeline",
    "serving": "serving",
    "multilabel": "multilabel",
    "estimator": "estimator",
    "reading": "reading",
    "scaling": "scaling",
}
ON_REQUEST = {
    "auto": "auto",
    "few_labels": "few_labels",
    "intervals": "intervals",
    "labelling": "labelling",
    "pruning": "launching --only pruning",
    "reproduce": "reproduce",
    "serving_load": "serving --only load",
    "serving_memory": "serving --only memory",
    "shares": "shares samples",
    "shares_groups": "shares groups",
    "shares_memory": "shares memory",
    "small": "small few",
    "small_rare": "small rare",
    "students": "students",
    "tfidf": "tfidf",
    "verdicts": "verdicts",
}
SCRIPTS = SPEED | ON_REQUEST


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("data", nargs="*", help="such as dataset=tweets or dataset.path=FILE")
    parser.add_argument("--size", type=int, help="training rows (default: all)")
    parser.add_argument("--quick", action="store_true", help="a small corpus and short samples")
    parts_help = f"some of {', '.join((*ON_CHOSEN_DATA, *SPEED))}, which run by default"
    parser.add_argument(
        "--only",
        nargs="+",
        choices=(*ON_CHOSEN_DATA, *SCRIPTS),
        metavar="PART",
        help=f"{parts_help}, or of {', '.join(ON_REQUEST)}",
    )
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"), help="of the networks")
    arguments = parser.parse_args()
    size = arguments.size or (2000 if arguments.quick else None)
    limit = [f"dataset.limit={size}"] if size else []
    default = "dataset=rotten_tomatoes" if arguments.quick else "dataset=imdb"
    data = [*(arguments.data or [default]), *limit]
    parts = arguments.only or (QUICK if arguments.quick else (*ON_CHOSEN_DATA, *SPEED))
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SENTIMENT_LAB_CACHE"] = str(Path(scratch, "cache"))
        bench = Bench(data, Path(scratch), arguments.quick, arguments.device)
        if tables := [getattr(bench, part)() for part in parts if part in ON_CHOSEN_DATA]:
            print(f"{' '.join(data)}, {os.cpu_count()} cores\n")
            print_markdown(HEADER, itertools.chain(*tables))
        for part in filter(SCRIPTS.__contains__, parts):
            words = f"-m benchmarks.{SCRIPTS[part]}".split()
            if part == "overview":
                words += [*arguments.data, *limit]
            print("\npython", *words, end="\n\n", flush=True)
            if subprocess.call([sys.executable, *words]):
                failed.append(part)
    if failed:
        sys.exit(f"These parts failed: {' '.join(failed)}")


if __name__ == "__main__":
    main()
