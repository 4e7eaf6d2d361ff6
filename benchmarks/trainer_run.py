"""Hugging Face's Trainer, tuned. It runs in the peers' environment, so it imports nothing of ours.

Reads {"encoder", "prefix", "epochs", "bfloat16", and "train", "val" and "test" as [texts, labels]};
prints the test accuracy. Like ours, it validates after each epoch, saves the model and scores test.
"""

import json
import sys
import tempfile
from pathlib import Path

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
)

job = json.loads(Path(sys.argv[1]).read_text("utf-8"))
tokenizer = AutoTokenizer.from_pretrained(job["encoder"])
train, val, test = (
    [
        {**tokenizer(job["prefix"] + text, truncation=True, max_length=256), "label": label}
        for text, label in zip(*job[split], strict=True)
    ]
    for split in ("train", "val", "test")
)
model = AutoModelForSequenceClassification.from_pretrained(
    job["encoder"], num_labels=max(job["train"][1]) + 1
)
with tempfile.TemporaryDirectory() as folder:
    settings = TrainingArguments(
        folder,
        num_train_epochs=job["epochs"],
        learning_rate=1e-4,
        warmup_steps=0.1,
        per_device_train_batch_size=32,
        per_device_eval_batch_size=32,
        train_sampling_strategy="group_by_length",
        use_cpu=True,
        bf16=job["bfloat16"],
        eval_strategy="epoch",
        save_strategy="no",
        report_to="none",
    )
    trainer = Trainer(
        model, settings, train_dataset=train, eval_dataset=val, processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()
    answers = trainer.predict(test)
print((answers.predictions.argmax(axis=1) == answers.label_ids).mean())
