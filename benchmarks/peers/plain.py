"""The same networks as tutorials write them, in plain PyTorch."""

import copy
import operator
from collections import Counter
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence
from torch.utils.data import DataLoader

from benchmarks.peers import Fitted, Job, Rows
from benchmarks.peers.regex_tokens import tokenize

BATCH, MAX_LENGTH, DIM, WIDTHS, FILTERS, HIDDEN = 64, 400, 100, (3, 4, 5), 100, 128
_MOST_EPOCHS, _PATIENCE = 20, 3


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


class Plain:
    """A network with its vocabulary, its optimizer and its training rows."""

    def __init__(self, network: str, rows: Rows, device: str) -> None:
        counts = Counter(token for text in rows.texts for token in tokenize(text))
        self.vocabulary = {
            word: n for n, word in enumerate((w for w in counts if counts[w] > 1), 2)
        }
        self.examples = list(zip(map(self._encode, rows.texts), rows.labels, strict=True))
        torch.manual_seed(0)
        sizes = len(self.vocabulary) + 2, max(rows.labels) + 1
        model = CNN(*sizes) if network == "cnn" else Recurrent(getattr(nn, network.upper()), *sizes)
        self.model, self.device = model.to(device), device
        self.optimizer = torch.optim.Adam(self.model.parameters())

    def epoch(self) -> Iterator[tuple[int, Tensor]]:
        """Train step by step, and yield each step's number of tokens and its loss."""
        self.model.train()
        batches = DataLoader(self.examples, BATCH, shuffle=True, collate_fn=self._collate)
        for ids, lengths, labels in batches:
            self.optimizer.zero_grad()
            loss = nn.functional.cross_entropy(self.model(ids, lengths), labels)
            loss.backward()
            self.optimizer.step()
            yield int(lengths.sum()), loss

    @torch.inference_mode()
    def label(self, texts: list[str]) -> list[int]:
        self.model.eval()
        labels = []
        for start in range(0, len(texts), BATCH):
            batch = self._pad(list(map(self._encode, texts[start : start + BATCH])))
            labels += self.model(*batch).argmax(1).tolist()
        return labels

    def _encode(self, text: str) -> Tensor:
        words = tokenize(text)[:MAX_LENGTH]
        return torch.tensor([self.vocabulary.get(word, 1) for word in words] or [1])

    def _pad(self, texts: list[Tensor]) -> tuple[Tensor, Tensor]:
        ids = pad_sequence(texts, batch_first=True).to(self.device)
        return ids, torch.tensor([len(ids) for ids in texts])

    def _collate(self, pairs: list[tuple[Tensor, int]]) -> tuple[Tensor, ...]:
        labels = torch.tensor([label for _, label in pairs]).to(self.device)
        return *self._pad([ids for ids, _ in pairs]), labels


def fit(job: Job) -> Fitted:
    """The CNN at its best epoch on validation. It stops after three that are no better."""
    plain, most_right = Plain("cnn", job.train, "cpu"), -1
    for epoch in range(1, _MOST_EPOCHS + 1):
        for _ in plain.epoch():
            pass
        right = sum(map(operator.eq, plain.label(job.val.texts), job.val.labels))
        if right > most_right:
            most_right, best_epoch, weights = right, epoch, copy.deepcopy(plain.model.state_dict())
        elif epoch - best_epoch == _PATIENCE:
            break
    plain.model.load_state_dict(weights)
    return Fitted(plain.label, {"epochs": epoch, "best epoch": best_epoch})
