"""SetFit at its defaults. It runs in an environment of its own, so it imports nothing of ours.

Reads {"encoder", "prefix", "texts", "labels", "new"}; writes {"seconds", "predicted"}.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

job = json.loads(Path(sys.argv[1]).read_text("utf-8"))
texts, new = ([job["prefix"] + text for text in job[part]] for part in ("texts", "new"))
with tempfile.TemporaryDirectory() as folder:
    started = time.perf_counter()
    model = SetFitModel.from_pretrained(job["encoder"])
    settings = TrainingArguments(output_dir=folder, save_strategy="no", report_to="none")
    rows = Dataset.from_dict({"text": texts, "label": job["labels"]})
    Trainer(model=model, args=settings, train_dataset=rows).train()
    seconds = time.perf_counter() - started
answer = {"seconds": seconds, "predicted": model.predict(new).tolist()}
Path(sys.argv[2]).write_text(json.dumps(answer), "utf-8")
