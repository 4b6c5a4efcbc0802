"""Counting within segments: runs of consecutive rows, such as those of each file in a shared block."""

import numpy as np

from .arrays import Ints, Mask, count_by


def count_true_in_segments(flags: Mask, sizes: Ints) -> Ints:
    """(segments,) No segment is empty."""
    if len(sizes) == 1:
        return np.array([np.count_nonzero(flags)])
    return np.add.reduceat(flags, sizes.cumsum() - sizes, dtype=np.int64)


def count_cells_in_segments(codes: Ints, cell_of_code: Ints, cells: int, sizes: Ints) -> Ints:
    """(segments, cells)"""
    if len(sizes) == 1 and len(cell_of_code) < len(codes):  # counting the codes first spares a lookup a row
        return count_by(cell_of_code, cells, count_by(codes, len(cell_of_code)))[None]
    slots = (np.arange(len(sizes)) * cells).repeat(sizes) + cell_of_code.take(codes)
    return count_by(slots, len(sizes) * cells).reshape(-1, cells)
