"""model2vec at its defaults. It runs in the peers' environment, so it imports nothing of ours.

Reads {"encoder", "table", "texts", "labels", "val_texts", "val_labels", "new"}, where "table" is a
folder in which the distilled vectors are kept; writes {"predicted", "texts_per_second"}.
"""

import json
import sys
import time
from pathlib import Path

from model2vec import StaticModel
from model2vec.distill import distill
from model2vec.train import StaticModelForClassification

job = json.loads(Path(sys.argv[1]).read_text("utf-8"))
if not Path(job["table"]).exists():
    distill(job["encoder"]).save_pretrained(job["table"])
classifier = StaticModelForClassification.from_static_model(
    model=StaticModel.from_pretrained(job["table"])
)
classifier.fit(
    job["texts"], job["labels"], X_val=job["val_texts"] or None, y_val=job["val_labels"] or None
)
pipeline = classifier.to_pipeline()
started = time.process_time()
predicted = pipeline.predict(job["new"]).tolist()
speed = len(predicted) / (time.process_time() - started)
answer = {"predicted": predicted, "texts_per_second": speed}
Path(sys.argv[2]).write_text(json.dumps(answer), "utf-8")
