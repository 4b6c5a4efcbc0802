"""Cutting a number's histogram into bins of about equal rows, at edges that people can read."""

import numpy as np

from ...kernels.arrays import Floats, Ints

MOST_BINS = 256  # finer than any effect that a sample can show
_MOST_BINS_PER_BUCKET = 2  # the room that a common value may take up, so that bins are left for the others
_CAPPINGS = 3  # each lowers the total, and with it the cap
_MOST_DIGITS = 20  # either side of the decimal point
_ROUNDING_SLACK = 1e-6  # so that a gap stored as 0.0999... counts as 0.1, and 0.4999... rounds up


def bin_starts(totals: Floats) -> Ints:
    """The first bucket of each bin, from the rows in each bucket. A common value has a bin to itself."""
    if len(totals) <= MOST_BINS:
        return np.arange(len(totals))
    for _ in range(_CAPPINGS):
        totals = np.minimum(totals, _MOST_BINS_PER_BUCKET * totals.sum() / MOST_BINS)
    mid_ranks = (np.cumsum(totals) - totals / 2) / totals.sum()
    bins = np.floor(mid_ranks * MOST_BINS)
    return np.flatnonzero(np.diff(bins, prepend=-1))


def round_between(below: Floats, above: Floats) -> Floats:
    """A short decimal in each gap, near its middle. It may equal `above`.

    >>> round_between(np.array([5.0, 0.31, 100.0]), np.array([6.0, 0.38, 1000.0])).tolist()
    [6.0, 0.35, 600.0]
    """
    decimals = np.ceil(-np.log10(above - below) - _ROUNDING_SLACK).clip(-_MOST_DIGITS, _MOST_DIGITS)
    # Two factors, since negative powers of ten are not exact.
    multiplier = 10.0 ** decimals.clip(min=0)
    divisor = 10.0 ** (-decimals).clip(min=0)
    middles = (below + above) / 2
    whole = np.floor(middles * multiplier / divisor + 0.5 + _ROUNDING_SLACK)
    rounded = whole * divisor / multiplier
    is_in_gap = (below < rounded) & (rounded <= above)
    return np.where(is_in_gap, rounded, above)
