"""model2vec at its defaults, on vectors that it distils from the same encoder as ours."""

import time
from pathlib import Path

from model2vec import StaticModel
from model2vec.distill import distill
from model2vec.train import StaticModelForClassification

from benchmarks.peers import ENCODER, Fitted, Job


def fit(job: Job, table: str) -> Fitted:
    """`table` is the folder in which the distilled vectors are kept for later jobs."""
    started = time.perf_counter()
    if not Path(table).exists():
        distill(ENCODER).save_pretrained(table)
    notes = {"seconds to distil": round(time.perf_counter() - started)}
    vectors = StaticModel.from_pretrained(table)
    classifier = StaticModelForClassification.from_static_model(model=vectors)
    classifier.fit(*job.train, X_val=job.val.texts or None, y_val=job.val.labels or None)
    pipeline = classifier.to_pipeline()
    return Fitted(lambda texts: pipeline.predict(texts).tolist(), notes)
