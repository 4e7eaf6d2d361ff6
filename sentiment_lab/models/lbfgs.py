"""L-BFGS on NumPy arrays (Nocedal and Wright, Numerical Optimization, algorithm 7.5).

SciPy's takes longer to import than a baseline takes to train, and works only in double precision.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[Any]
Move = tuple[Floats, Floats, float]  # a step, the change of the gradient, and their product

_MEMORY = 5
_MOST_STEPS = 1_000
_MOST_HALVINGS = 40
_ENOUGH = 1e-4  # of the fall that the gradient promises: Armijo's condition


def minimize(
    objective: Callable[[Floats], tuple[float, Floats]], start: Floats, tolerance: float
) -> Floats:
    """Where a smooth function is least. `objective` gives its value and its gradient.

    The search ends once a step gains less than `tolerance` times the value.
    """
    point, (value, gradient) = start, objective(start)
    moves = deque[Move](maxlen=_MEMORY)
    for _ in range(_MOST_STEPS):
        step = _newton_step(gradient, moves)
        for _ in range(_MOST_HALVINGS):
            with np.errstate(all="ignore"):  # a step that overflows is just too long
                next_value, next_gradient = objective(point + step)
            if next_value <= value + _ENOUGH * (gradient @ step):
                break
            step /= 2
        else:
            return point  # rounding hides whatever is left to gain
        point = point + step
        if value - next_value <= tolerance * abs(next_value):
            break
        change = next_gradient - gradient
        if (curvature := step @ change) > 0:
            moves.append((step, change, curvature))
        value, gradient = next_value, next_gradient
    return point


def _newton_step(gradient: Floats, moves: deque[Move]) -> Floats:
    """Under the curvature that the last moves have shown. Before any, it is at most one long."""
    if not moves:
        return -gradient / max(np.linalg.norm(gradient), 1)
    direction, shares = -gradient, []
    for step, change, curvature in reversed(moves):
        shares.append(step @ direction / curvature)
        direction -= shares[-1] * change
    _, change, curvature = moves[-1]
    direction *= curvature / (change @ change)
    for step, change, curvature in moves:
        direction += (shares.pop() - change @ direction / curvature) * step
    return direction
