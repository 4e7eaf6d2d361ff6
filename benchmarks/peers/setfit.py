"""SetFit at its defaults."""

from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.peers import ENCODER, PREFIX, Fitted, Job


def fit(job: Job, steps: int = -1) -> Fitted:
    """Without a cap on its `steps` it trains on every pair of rows, which only a few rows allow."""
    model = SetFitModel.from_pretrained(ENCODER)
    settings = TrainingArguments(
        output_dir=str(job.folder), max_steps=steps, save_strategy="no", report_to="none"
    )
    rows = Dataset.from_dict({"text": _prefixed(job.train.texts), "label": job.train.labels})
    Trainer(model=model, args=settings, train_dataset=rows).train()
    return Fitted(lambda texts: model.predict(_prefixed(texts)).tolist(), {"steps": steps})


def _prefixed(texts: list[str]) -> list[str]:
    return [PREFIX + text for text in texts]
