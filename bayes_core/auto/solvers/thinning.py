"""Letting a few rows stand for many: systematic sampling with unequal probabilities.

Madow, "On the theory of systematic sampling, II", Annals of Mathematical Statistics 20(3), 1949.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints

_LEAST_IMPORTANCE = 1e-30  # so that every row has a chance
_RESCALINGS = 4  # each passes on what the certain rows cannot use; stopping early only keeps fewer rows
_START = 0.5  # fixed, since the rows come in a pseudo-random order


def thin(importance: np.ndarray, most: int) -> tuple[Ints, Floats]:
    """At most `most` rows, the important ones more often, and for each the inverse of its chance of being kept.

    A sum over the kept rows, each times that factor, estimates the sum over all.
    """
    if len(importance) <= most:
        return np.arange(len(importance)), np.ones(len(importance))
    chances = importance.astype(float) + _LEAST_IMPORTANCE
    for _ in range(_RESCALINGS):
        chances = np.minimum(chances * (most / chances.sum()), 1)
    kept_so_far = np.floor(np.cumsum(chances) + _START)
    kept = np.flatnonzero(np.diff(kept_so_far, prepend=0))
    return kept, 1 / chances[kept]
