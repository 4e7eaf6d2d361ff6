"""How labelling is timed, for our models and for the peers alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

_WARM_UP, _LEAST_SECONDS = 32, 2


@dataclass(frozen=True)
class Labelled:
    """The answers for some texts, and the median time of a pass over them."""

    answers: list
    seconds: float
    cpu_seconds: float


def time_labelling(label: Callable[[list[str]], list], texts: list[str]) -> Labelled:
    """Warm up on a few texts, then label them all, as many times as fill two seconds."""
    label(texts[:_WARM_UP])
    wall, cpu, end = [], [], time.perf_counter() + _LEAST_SECONDS
    while time.perf_counter() < end:
        started, cpu_started = time.perf_counter(), time.process_time()
        answers = label(texts)
        wall.append(time.perf_counter() - started)
        cpu.append(time.process_time() - cpu_started)
    return Labelled(answers, median(wall), median(cpu))
