import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def python(*words):
    return subprocess.check_output([sys.executable, *words], cwd=ROOT, text=True)


def test_make_bench_reaches_every_script_and_names_no_other():
    listed = python("-c", "from benchmarks.__main__ import *; print(*SCRIPTS.values(), sep='\\n')")
    scripts = {
        path.stem
        for path in (ROOT / "benchmarks").glob("*.py")
        if '__name__ == "__main__"' in path.read_text("utf-8")
    }
    assert {line.split()[0] for line in listed.splitlines()} == scripts - {"plot"}


@pytest.mark.parametrize("peer", ["fasttext", "tfidf"])
def test_a_peer_learns_from_a_job_whose_rows_are_sorted_by_class(peer, tmp_path):
    texts = [f"A {word} film, number {n}" for word in ("dull", "fine") for n in range(100)]
    rows = [texts, [0] * 100 + [1] * 100]
    job = {"train": rows, "val": rows, "texts": ["a fine film", "a dull film"], "options": {}}
    (tmp_path / "job.json").write_text(json.dumps(job), "utf-8")
    python("-m", "benchmarks.peers", peer, tmp_path / "job.json")
    answer = json.loads((tmp_path / "answer.json").read_text("utf-8"))
    assert answer["labelled"]["answers"] == [1, 0]
    assert answer["labelled"]["seconds"] < answer["repeating_seconds"]
