"""Could a difference between two systems, on the same queries, be chance?"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from scipy.special import stdtr


def paired_p(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value of Student's paired t-test; 1 where there is nothing to test."""
    differences = [a - b for a, b in zip(first, second, strict=True)]
    if len(differences) < 2 or not any(differences):
        return 1.0
    error = stdev(differences) / math.sqrt(len(differences))
    if not error:
        return 0.0
    return float(2 * stdtr(len(differences) - 1, -abs(fmean(differences)) / error))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values raised so that, taken together, they keep their stated rate of false alarms."""
    adjusted = [0.0] * len(p_values)
    highest = 0.0
    for rank, at in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = adjusted[at] = min(max(highest, p_values[at] * (len(p_values) - rank)), 1.0)
    return adjusted
