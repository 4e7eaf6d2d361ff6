"""`python -m benchmarks.peers NAME JOB.json` trains a peer, and writes answer.json beside its job.

The job holds "train" and "val" as [texts, labels], the "texts" to label, and the peer's "options".
"""

import json
import sys
import time
from importlib import import_module
from pathlib import Path

from benchmarks.peers import Job, Rows
from benchmarks.timing import time_labelling

peer, path = import_module(f"benchmarks.peers.{sys.argv[1]}"), Path(sys.argv[2])
job = json.loads(path.read_text("utf-8"))
started = time.perf_counter()
fitted = peer.fit(Job(Rows(*job["train"]), Rows(*job["val"]), path.parent), **job["options"])
trained = time.perf_counter()
labelled = time_labelling(fitted.label, job["texts"])
answer = {
    "labelled": vars(labelled),
    "fit_seconds": trained - started,
    "repeating_seconds": time.perf_counter() - trained - labelled.seconds,
    "notes": fitted.notes or {},
}
path.with_name("answer.json").write_text(json.dumps(answer), "utf-8")
