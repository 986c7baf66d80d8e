"""Limited-memory BFGS with a backtracking line search, for losses that are strictly convex.

SciPy's works in double precision and provides for bounds. With half a million weights, its own
steps then take nearly as long as the loss does.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from conspect.numeric import Float

MEMORY = 5  # steps that stand for the curvature: more converge sooner, and cost more each time
SUFFICIENT = 1e-3  # the share of the promised decrease that a step must bring (Armijo's condition)
MOST_TRIALS = 10  # when so many ever shorter steps fail, the loss is down to its rounding


def minimize(
    loss: Callable[[NDArray[Float]], tuple[float, NDArray[Float]]],
    start: NDArray[Float],
    iterations: int,
) -> NDArray[Float]:
    """The weights after at most so many steps. `loss` gives its value and its gradient."""
    weights, (value, gradient) = start, loss(start)
    history: deque[tuple[NDArray[Float], NDArray[Float], float]] = deque(maxlen=MEMORY)
    for _ in range(iterations):
        if not gradient.any():
            break
        step = _descent(gradient, history)
        for _ in range(MOST_TRIALS):
            promised, moved = float(np.vdot(gradient, step)), weights + step
            new_value, new_gradient = loss(moved)
            if new_value < value + SUFFICIENT * min(promised, 0):
                break
            excess = new_value - value - promised  # the parabola through these has its least at:
            step *= np.clip(-promised / (2 * excess), 0.1, 0.5) if excess > 0 else 0.1
        else:
            break
        change = new_gradient - gradient
        if (curvature := float(np.vdot(step, change))) > 0:
            history.append((step, change, curvature))
        weights, value, gradient = moved, new_value, new_gradient
    return weights


def _descent(
    gradient: NDArray[Float], history: Sequence[tuple[NDArray[Float], NDArray[Float], float]]
) -> NDArray[Float]:
    """The two-loop recursion, over each earlier step, its change of gradient, and their product."""
    direction, amounts = -gradient, []
    if not history:
        return direction / float(np.linalg.norm(direction))
    for step, change, curvature in reversed(history):
        amounts.append(float(np.vdot(step, direction)) / curvature)
        direction -= amounts[-1] * change
    _, change, curvature = history[-1]
    direction *= curvature / float(np.vdot(change, change))
    for step, change, curvature in history:
        direction += (amounts.pop() - float(np.vdot(change, direction)) / curvature) * step
    return direction
