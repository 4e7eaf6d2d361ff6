"""Hugging Face's `Trainer`, tuned, and its `pipeline` for labelling.

Like ours, it validates after each epoch and saves the model.
"""

from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    pipeline,
)

from benchmarks.peers import ENCODER, PREFIX, Fitted, Job

_EPOCHS, _BATCH, _CUT = 2, 32, {"truncation": True, "max_length": 256}


def fit(job: Job, device: str, bfloat16: bool) -> Fitted:
    tokenizer, folder = AutoTokenizer.from_pretrained(ENCODER), str(job.folder)
    train, val = (
        [
            {**tokenizer(PREFIX + text, **_CUT), "label": label}
            for text, label in zip(*rows, strict=True)
        ]
        for rows in (job.train, job.val)
    )
    model = AutoModelForSequenceClassification.from_pretrained(
        ENCODER, num_labels=max(job.train.labels) + 1
    )
    settings = TrainingArguments(
        folder,
        num_train_epochs=_EPOCHS,
        learning_rate=1e-4,
        warmup_steps=0.1,
        per_device_train_batch_size=_BATCH,
        per_device_eval_batch_size=_BATCH,
        train_sampling_strategy="group_by_length",
        use_cpu=device == "cpu",
        bf16=bfloat16,
        eval_strategy="epoch",
        save_strategy="no",
        report_to="none",
    )
    trainer = Trainer(
        model, settings, train_dataset=train, eval_dataset=val, processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()
    classify = pipeline("text-classification", folder, device=device, batch_size=_BATCH, **_CUT)

    def label(texts: list[str]) -> list[int]:
        answers = classify([PREFIX + text for text in texts])
        return [model.config.label2id[answer["label"]] for answer in answers]

    return Fitted(label, {"epochs": _EPOCHS})
