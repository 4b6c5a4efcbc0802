"""Flips of a coin whose rate is known, to try priors on."""

import numpy as np

from ..errors import TallyflowError
from ..kernels.arrays import Ints
from .model import require_rate


def simulate_flips(rate: float, flips: int, seed: int = 0) -> Ints:
    """Flip a coin.

    Parameters
    ----------
    rate
        The probability of heads, from 0 to 1.
    flips
        How many times to flip it.
    seed
        With the same seed, a longer run begins with the shorter one.

    Returns
    -------
    array of shape (flips,)
        1 for heads and 0 for tails.

    Examples
    --------
    More flips overcome a prior that says that the coin is fair.

    >>> from tallyflow import coin_from_flips, simulate_flips
    >>> flips = simulate_flips(0.8, 1000, seed=1)
    >>> [coin_from_flips(flips[:n], "beta:50,50").mean.round(2).item() for n in (10, 100, 1000)]
    [0.52, 0.64, 0.76]
    """
    require_rate(rate)
    if flips < 0:
        raise TallyflowError(f"The number of flips cannot be negative, as {flips:,} is.")
    is_heads = np.random.default_rng(seed).random(flips) < rate
    return is_heads.astype(np.int64)
