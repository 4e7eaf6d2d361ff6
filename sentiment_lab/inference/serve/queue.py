"""Requests that arrive while the model is busy share its next call."""

import asyncio
from collections import deque
from collections.abc import Callable
from itertools import islice

from sentiment_lab.inference.model import Prediction


class RequestQueue:
    """Nothing waits for a batch to fill: a lone request is answered at once."""

    def __init__(self, predict: Callable[[list[str]], list[Prediction]], batch_texts: int) -> None:
        self._predict, self._batch_texts = predict, batch_texts
        self._waiting: deque[tuple[list[str], asyncio.Future[list[Prediction]]]] = deque()
        self._worker: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    async def predict(self, texts: list[str]) -> list[Prediction]:
        """The predictions for these texts. A call that is cancelled gives up its place."""
        answer = asyncio.get_running_loop().create_future()
        self._waiting.append((texts, answer))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await asyncio.shield(answer)  # a caller that gives up leaves the others be
        except asyncio.CancelledError:
            self._waiting = deque(each for each in self._waiting if each[1] is not answer)
            raise

    async def _work(self) -> None:
        while self._waiting:
            requests, texts = [], list[str]()
            while self._waiting and len(texts) < self._batch_texts:
                requests.append(self._waiting.popleft())
                texts += requests[-1][0]
            try:
                # In a thread, so that the server goes on taking and refusing requests.
                predictions = iter(await asyncio.to_thread(self._predict, texts))
            except Exception as error:
                for _, answer in requests:
                    answer.set_exception(error)
            else:
                for own, answer in requests:
                    answer.set_result(list(islice(predictions, len(own))))
