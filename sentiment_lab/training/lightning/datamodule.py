"""The one LightningDataModule."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_lightning import LightningDataModule
from torch import Tensor

from sentiment_lab.models.runner import Runner
from sentiment_lab.text.batching import Rows
from sentiment_lab.text.tokens import Tokens

Minibatch = tuple[list[Tensor], Tensor]  # the network's inputs, and the targets


@dataclass(frozen=True)
class EncodedSplit:
    """A split's texts as ids, with their targets."""

    tokens: Tokens
    targets: NDArray[Any]
    folds: Rows | None = None  # which table of ratios each text reads


class Loader:
    """Batches cut from arrays in memory, which is quicker than any worker process."""

    def __init__(self, examples: EncodedSplit, runner: Runner, plan: Callable[[], list[Rows]]):
        self.examples, self.runner, self.plan = examples, runner, plan
        self.batches = len(plan())

    def __len__(self) -> int:
        return self.batches

    def __iter__(self) -> Iterator[Minibatch]:
        tokens, targets, folds = self.examples.tokens, self.examples.targets, self.examples.folds
        for rows in self.plan():
            inputs = self.runner.inputs(tokens, rows, None if folds is None else folds[rows])
            yield inputs, torch.from_numpy(targets[rows])


class SentimentData(LightningDataModule):
    """Training batches of texts of similar length, in an order that follows from the seed.

    Every process scores all held-out rows, so none is counted twice or left out.
    """

    def __init__(
        self,
        train: EncodedSplit,
        val: EncodedSplit,
        runner: Runner,
        batch_size: int,
        seed: int,
        test: EncodedSplit | None = None,  # a run never gives it one
    ) -> None:
        super().__init__()
        self.train, self.val, self.test, self.runner = train, val, test, runner
        self.val_order: Rows = np.empty(0, np.int64)  # puts the answers back in the split's order
        self.batch_size, self.seed = batch_size, seed

    def train_dataloader(self) -> Loader:
        passes = itertools.count()
        return Loader(self.train, self.runner, lambda: self._epoch_batches(next(passes)))

    def val_dataloader(self) -> Loader:
        device = self.trainer.strategy.root_device if self.trainer else torch.device("cpu")
        batches = self.runner.scoring_batches(self.val.tokens, device)
        self.val_order = np.concatenate([np.empty(0, np.int64), *batches]).argsort()
        return Loader(self.val, self.runner, lambda: batches)

    def test_dataloader(self) -> Loader:
        """The test rows, in their own order."""
        assert self.test is not None
        rows, size = np.arange(len(self.test.tokens)), self.batch_size
        return Loader(self.test, self.runner, lambda: np.split(rows, rows[size::size]))

    def predict_dataloader(self) -> Loader:
        return self.test_dataloader()

    def _epoch_batches(self, epoch: int) -> list[Rows]:
        """The order follows from the seed and the epoch alone, so a resumed run repeats it."""
        rank, processes = 0, 1
        if trainer := self.trainer:
            rank, processes = trainer.global_rank, trainer.world_size
            epoch = 0 if vars(trainer)["overfit_batches"] else trainer.current_epoch
        random = np.random.default_rng([self.seed, epoch])
        batches = self.runner.batcher.shuffled(self.train.tokens, self.batch_size, random)
        steps = -(-len(batches) // processes)  # equal for all processes, or they would hang
        return [batches[at % len(batches)] for at in range(rank, steps * processes, processes)]
