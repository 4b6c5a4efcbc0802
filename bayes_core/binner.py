"""Finding each number's bin."""

import numpy as np

from .arrays import Floats, Ints

_FEW_VALUES = 2000


class Binner:
    """How many edges are at or below each value; for NaN, one more than there are edges."""

    def __init__(self, edges: Floats) -> None:
        self.edges = edges
        self._depth = len(edges).bit_length()
        self._padded = np.append(edges, np.full((1 << self._depth) - len(edges), np.inf))

    def __call__(self, values: Floats) -> Ints:
        if len(values) < _FEW_VALUES:
            places = np.searchsorted(self.edges, values, side="right")
        else:
            # A binary search of all values in step. NumPy's own stalls on a mispredicted branch at every step.
            places = np.zeros(len(values), np.intp)
            for level in reversed(range(self._depth)):
                step = 1 << level
                is_past = self._padded[step - 1 :: 2 * step].take(places) <= values
                places += places
                places += is_past
        places[np.isnan(values)] = len(self.edges) + 1
        return places
