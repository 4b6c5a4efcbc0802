"""Coins in one line, for learning: simulated flips, and a coin from flips or counts.

>>> flips = simulate_flips(0.8, 1000, seed=1)
>>> sceptic = BetaPrior(50, 50)
>>> [coin_from_flips(flips[:n], sceptic).mean.round(2).item() for n in (10, 100, 1000)]
[0.52, 0.64, 0.76]
"""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ..cells.block import Block
from ..errors import TallyflowError
from ..kernels.arrays import Ints, strings
from .model import Coin, fit_coin, require_rate
from .priors import UNIFORM, BetaPrior, GridPrior
from .tally import CoinLayout, CoinTally, count_flips

AnyPrior = BetaPrior | GridPrior | Literal["empirical"]


def simulate_flips(rate: float, flips: int, seed: int = 0) -> Ints:
    """1 for heads and 0 for tails. With the same seed, a longer run begins with the shorter one."""
    require_rate(rate)
    if flips < 0:
        raise TallyflowError(f"The number of flips cannot be negative, as {flips:,} is.")
    return (np.random.default_rng(seed).random(flips) < rate).astype(np.int64)


def coin_from_flips(
    flips: ArrayLike | Mapping[str, ArrayLike],
    prior: AnyPrior = UNIFORM,
    level: float = 0.95,
    success: str | None = None,
) -> Coin:
    """From a run of outcomes, or a run for each named group. A string is read a letter a flip.

    >>> coin_from_flips("HHTH").successes
    array([3])
    """
    if not isinstance(flips, Mapping):
        layout = CoinLayout(outcome="outcome", success=success)
        return _fit([{"outcome": _cells(flips)}], layout, prior, level)
    runs = {str(name): _cells(run) for name, run in flips.items()}
    tables = [{"group": strings([name] * len(run)), "outcome": run} for name, run in runs.items()]
    return _fit(tables, CoinLayout(("group",), "outcome", success), prior, level)


def coin_from_counts(
    successes: ArrayLike | Mapping[str, tuple[int, int]],
    trials: ArrayLike | None = None,
    prior: AnyPrior = UNIFORM,
    level: float = 0.95,
) -> Coin:
    """From two numbers, two sequences (whose groups keep their order), or {name: (successes, trials)}.

    >>> coin_from_counts(8, 10).mean
    array([0.75])
    >>> coin_from_counts({"A": (40, 100), "B": (0, 1)}).label(1)
    'B'
    """
    if isinstance(successes, Mapping) and trials is None:
        names = list(map(str, successes))
        wins, totals = (np.array([pair[place] for pair in successes.values()]) for place in (0, 1))
    elif not isinstance(successes, Mapping) and trials is not None:
        wins, totals = np.ravel(successes), np.ravel(trials)
        digits = len(str(len(wins)))  # numbers are padded, so that they sort in order
        names = [f"{number + 1:0{digits}}" for number in range(len(wins))] if np.ndim(successes) else []
    else:
        raise TallyflowError("Give successes and trials, or one mapping of {name: (successes, trials)}.")
    if len(totals) not in (1, len(wins)):
        raise TallyflowError("Give one number of trials, or one for each number of successes.")
    table = {"successes": pa.array(wins), "trials": pa.array(np.resize(totals, len(wins)))}
    layout = CoinLayout(("group",) if names else (), successes="successes", trials="trials")
    return _fit([table | {"group": strings(names)} if names else table], layout, prior, level)


def _cells(run: Any) -> pa.Array:
    cells = pa.array([letter for letter in run if letter not in ", "] if isinstance(run, str) else run)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _fit(tables: list[dict[str, pa.Array]], layout: CoinLayout, prior: AnyPrior, level: float) -> Coin:
    parts = [count_flips(Block(pa.record_batch(table)), layout) for table in tables]
    return fit_coin(CoinTally.sum(parts, layout), layout, prior, level)
