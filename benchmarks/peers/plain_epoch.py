"""A plain network that trains only for as long as it takes to tell its speed."""

import time
from statistics import median

from benchmarks.peers import Fitted, Job
from benchmarks.peers.plain import Plain


def fit(job: Job, network: str, device: str, epochs: int, seconds: float) -> Fitted:
    """It notes the training tokens a second, as the median over epochs of at most `seconds`."""
    plain, rates = Plain(network, job.train, device), []
    for _ in range(epochs):
        steps = plain.epoch()
        (_, loss), tokens = next(steps), 0  # the first step warms up
        started = time.perf_counter()
        for count, loss in steps:  # noqa: B007
            tokens += count
            if time.perf_counter() - started > seconds:
                break
        loss.item()  # waits for a GPU
        rates.append(tokens / (time.perf_counter() - started))
    return Fitted(plain.label, {"tokens a second": median(rates)})
