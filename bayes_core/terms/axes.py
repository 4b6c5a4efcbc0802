"""A table's cells in words, such as `contract = month-to-month` or `tenure < 6`."""

from collections.abc import Mapping
from itertools import pairwise

import pyarrow as pa

from ..cells.vocabulary import Vocabulary
from ..kernels.arrays import Floats, pc, strings
from .table import Axis


def conditions(axis: Axis, vocabularies: Mapping[str, Vocabulary]) -> pa.Array:
    """One for each cell of a number axis, or for each code of a category column."""
    name = axis.column
    if axis.edges is None:
        values = pc.binary_join_element_wise(f"{name} = ", vocabularies[name].spellings, "")
        return pa.concat_arrays([values, strings([f"{name} is missing", f"{name} is new"])])
    edges = _short(axis.edges)
    if not edges:
        return strings([f"{name} is given", f"{name} is missing"])
    inner = [f"{low} <= {name} < {high}" for low, high in pairwise(edges)]
    return strings([f"{name} < {edges[0]}", *inner, f"{name} >= {edges[-1]}", f"{name} is missing"])


def _short(edges: Floats) -> list[str]:
    """With the fewest digits, from six up, that keep them apart."""
    for digits in (6, 9, 12, 17):
        texts = [
            f"{edge:.0f}" if edge.is_integer() and abs(edge) < 1e15 else f"{edge:.{digits}g}"
            for edge in edges
        ]
        if len(set(texts)) == len(texts):
            return texts
    return list(map(repr, edges.tolist()))
