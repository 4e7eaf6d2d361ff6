"""The same networks as tutorials write them, in plain PyTorch.

They run in a process of their own, which nothing of ours has touched:
`python -m benchmarks.plain MODEL ROWS.json SECONDS DEVICE` prints what it measured as JSON.
"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence
from torch.utils.data import DataLoader

from benchmarks.regex_tokens import tokenize

BATCH, MAX_LENGTH, DIM, WIDTHS, FILTERS, HIDDEN = 64, 400, 100, (3, 4, 5), 100, 128


class CNN(nn.Module):
    def __init__(self, words: int, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, DIM, padding_idx=0)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(DIM, FILTERS, w, padding=w // 2) for w in WIDTHS
        )
        self.head = nn.Sequential(nn.Dropout(0.4), nn.Linear(len(WIDTHS) * FILTERS, classes))

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        vectors = self.embedding(ids).transpose(1, 2)
        pooled = [layer(vectors).relu().max(dim=2).values for layer in self.convolutions]
        return self.head(torch.cat(pooled, dim=1))


class Recurrent(nn.Module):
    def __init__(self, layer: type[nn.RNNBase], words: int, classes: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, DIM, padding_idx=0)
        self.layer = layer(DIM, HIDDEN, batch_first=True, bidirectional=True)
        self.head = nn.Sequential(nn.Dropout(0.4), nn.Linear(2 * HIDDEN, classes))

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        packed = pack_padded_sequence(self.embedding(ids), lengths, True, enforce_sorted=False)
        state = self.layer(packed)[1]
        last = state[0] if isinstance(state, tuple) else state
        return self.head(torch.cat([last[0], last[1]], dim=1))


def measure(name: str, rows: dict[str, list], seconds: float, device: str) -> dict[str, float]:
    """Training tokens a second, over an epoch or `seconds` of it; and the CNN's labelling time."""
    counts = Counter(token for text in rows["train"] for token in tokenize(text))
    vocabulary = {word: n for n, word in enumerate((w for w in counts if counts[w] > 1), 2)}

    def encode(text: str) -> Tensor:
        return torch.tensor(
            [vocabulary.get(word, 1) for word in tokenize(text)[:MAX_LENGTH]] or [1]
        )

    def pad(texts: list[Tensor]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence(texts, batch_first=True).to(device)
        return ids, torch.tensor([len(ids) for ids in texts])

    def collate(pairs: list[tuple[Tensor, int]]) -> tuple[Tensor, ...]:
        labels = torch.tensor([label for _, label in pairs]).to(device)
        return *pad([ids for ids, _ in pairs]), labels

    torch.manual_seed(0)
    sizes = len(vocabulary) + 2, max(rows["train_labels"]) + 1
    model = CNN(*sizes) if name == "cnn" else Recurrent(getattr(nn, name.upper()), *sizes)
    optimizer = torch.optim.Adam(model.to(device).parameters())
    examples = list(zip(map(encode, rows["train"]), rows["train_labels"], strict=True))
    for _ in range(epochs_on(device)):
        tokens, started = 0, None
        for ids, lengths, labels in DataLoader(examples, BATCH, shuffle=True, collate_fn=collate):
            optimizer.zero_grad()
            loss = nn.functional.cross_entropy(model(ids, lengths), labels)
            loss.backward()
            optimizer.step()
            if started is None:  # the first step warms up
                started = time.perf_counter()
                continue
            tokens += int(lengths.sum())
            if time.perf_counter() - started > seconds:
                break
        loss.item()  # waits for a GPU
        found = {"tokens_per_second": tokens / (time.perf_counter() - started)}
    if name == "cnn":
        model.eval()
        started = time.perf_counter()
        with torch.inference_mode():
            for start in range(0, len(rows["test"]), BATCH):
                texts = rows["test"][start : start + BATCH]
                model(*pad(list(map(encode, texts)))).softmax(1).cpu()
        found["labelling_seconds"] = time.perf_counter() - started
    return found


def epochs_on(device: str) -> int:
    """Only the last is timed. On a GPU, most of the first goes on loading kernels."""
    return 1 if device == "cpu" else 2


if __name__ == "__main__":
    model_name, path, limit, where = sys.argv[1:]
    print(json.dumps(measure(model_name, json.loads(Path(path).read_text()), float(limit), where)))
