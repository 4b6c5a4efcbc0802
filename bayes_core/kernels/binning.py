"""Finding each number's bin."""

import numpy as np

from .arrays import Floats, Ints

_FEW_VALUES = 2000
_SLOTS = 4096


class Binner:
    """How many edges are at or below each value; for NaN, one more than there are edges.

    NumPy's binary search stalls on a mispredicted branch at every step. Here arithmetic finds one of some evenly
    spaced slots, and a search of all values in step settles the few edges inside it.
    """

    def __init__(self, edges: Floats) -> None:
        self.edges = edges
        self._low, span = (edges[0], edges[-1] - edges[0]) if len(edges) else (0.0, 0.0)
        self._scale = _SLOTS / max(span, 1e-200)
        in_slot = np.bincount(self._slots(edges), minlength=_SLOTS + 1)
        self._before_slot = np.cumsum(in_slot) - in_slot
        self._steps = [1 << level for level in reversed(range(int(in_slot.max()).bit_length()))]
        self._padded = np.append(edges, np.full(sum(self._steps) + 1, np.inf))

    def __call__(self, values: Floats) -> Ints:
        if len(values) < _FEW_VALUES:
            places = np.searchsorted(self.edges, values, side="right")
        else:
            places = self._before_slot.take(self._slots(values))
            for step in self._steps:
                is_past = self._padded[step - 1 :].take(places) <= values
                places += is_past if step == 1 else is_past * step
        places[np.isnan(values)] = len(self.edges) + 1
        return places

    def _slots(self, values: Floats) -> Ints:
        slots = values - self._low
        slots *= self._scale
        return np.fmin(np.fmax(slots, 0, out=slots), _SLOTS, out=slots).astype(np.intp)
