"""A coin in one call, from flips or counts that are in memory. They are counted as a file's rows are."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from ..cells.block import Block
from ..cells.values import without_marks
from ..errors import TallyflowError
from ..kernels.arrays import strings
from .model import Coin, fit_coin
from .priors import UNIFORM, Prior
from .tally import CoinLayout, CoinTally, count_flips

_SEPARATORS = ", "  # may stand between the letters of a string of flips


def coin_from_flips(
    flips: ArrayLike | Mapping[str, ArrayLike],
    prior: Prior | str = UNIFORM,
    level: float = 0.95,
    success: str | int | None = None,
    *,
    missing: str | float | Sequence[str | float] = (),
) -> Coin:
    """Estimate a rate from outcomes.

    Parameters
    ----------
    flips
        A sequence of outcomes, or {name: outcomes} for several groups, which are then sorted by name. An outcome
        is 1 or 0, true or false, yes or no, or heads or tails. A string is read a letter a flip. None, NaN and
        blanks are skipped.
    prior
        A `BetaPrior` or a `GridPrior`, or "uniform", "jeffreys", "beta:A,B" or "empirical".
    level
        The probability inside each interval.
    success
        The outcome that counts as yes, where it is not one of those words. All others are then failures.
    missing
        An outcome that means "no value", such as "NA" or -999, or several. Those flips are skipped.

    Returns
    -------
    Coin

    Examples
    --------
    >>> from tallyflow import coin_from_flips
    >>> coin_from_flips("HHTH").successes
    array([3])
    >>> games = {"home": ["won", "won", "NA"], "away": ["lost", "won", "lost"]}
    >>> coin = coin_from_flips(games, prior="jeffreys", success="won", missing="NA")
    >>> coin.label(0), coin.mean.round(3)
    ('away', array([0.375, 0.833]))
    """
    marks = [str(mark) for mark in np.array(missing, dtype=object).ravel()]
    success = None if success is None else str(success)
    if not isinstance(flips, Mapping):
        layout = CoinLayout(outcome="outcome", success=success)
        return _fit([{"outcome": _outcomes(flips, marks)}], layout, prior, level)
    runs = {str(name): _outcomes(run, marks) for name, run in flips.items()}
    tables = [{"group": strings([name] * len(run)), "outcome": run} for name, run in runs.items()]
    return _fit(tables, CoinLayout(by=("group",), outcome="outcome", success=success), prior, level)


def coin_from_counts(
    successes: ArrayLike | Mapping[str, tuple[int, int]],
    trials: ArrayLike | None = None,
    prior: Prior | str = UNIFORM,
    level: float = 0.95,
) -> Coin:
    """Estimate a rate from counts.

    Parameters
    ----------
    successes
        A number; or a sequence with one for each group, which keep their order and are numbered from 1; or
        {name: (successes, trials)}, whose groups are sorted by name.
    trials
        One number, or one for each group. Leave it out if `successes` is a mapping.
    prior
        A `BetaPrior` or a `GridPrior`, or "uniform", "jeffreys", "beta:A,B" or "empirical".
    level
        The probability inside each interval.

    Returns
    -------
    Coin

    Examples
    --------
    >>> from tallyflow import coin_from_counts
    >>> coin_from_counts(8, 10).mean
    array([0.75])
    >>> coin_from_counts([2, 8], 15, prior="beta:2,3").mean
    array([0.2, 0.5])
    >>> coin_from_counts({"A": (40, 100), "B": (0, 1)}).label(1)
    'B'
    """
    if isinstance(successes, Mapping) and trials is None:
        names = [str(name) for name in successes]
        successes, trials = _unzipped(successes)
    elif not isinstance(successes, Mapping) and trials is not None:
        is_one_number = _array(successes).ndim == 0
        successes = _array(successes).ravel()
        trials = _array(trials).ravel()
        names = [] if is_one_number else _numbered(len(successes))
    else:
        raise TallyflowError("Give successes and trials, or one mapping of {name: (successes, trials)}.")
    if len(trials) not in (1, len(successes)):
        raise TallyflowError("Give one number of trials, or one for each number of successes.")

    table = {"successes": _cells(successes), "trials": _cells(np.resize(trials, len(successes)))}
    if names:
        table["group"] = strings(names)
    layout = CoinLayout(by=("group",) if names else (), successes="successes", trials="trials")
    return _fit([table], layout, prior, level)


def _fit(tables: list[dict[str, pa.Array]], layout: CoinLayout, prior: Prior | str, level: float) -> Coin:
    parts = [count_flips(Block(pa.record_batch(table)), layout) for table in tables]
    return fit_coin(CoinTally.sum(parts, layout), layout, prior, level)


def _outcomes(run: Any, marks: list[str]) -> pa.Array:
    if isinstance(run, str):
        run = [letter for letter in run if letter not in _SEPARATORS]
    return without_marks(_cells(run), marks)


def _cells(values: Any) -> pa.Array:
    try:
        cells = pa.array(values)
    except (TypeError, OverflowError, pa.ArrowException) as error:
        raise _not_a_column() from error
    if pa.types.is_nested(cells.type):
        raise _not_a_column()
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _array(counts: ArrayLike) -> np.ndarray:
    try:
        return np.asanyarray(counts)
    except ValueError as error:
        raise _not_a_column() from error


def _unzipped(pairs: Mapping[str, tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
    try:
        successes = np.array([successes for successes, _ in pairs.values()])
        trials = np.array([trials for _, trials in pairs.values()])
    except (TypeError, ValueError) as error:
        raise TallyflowError(
            "Give each group a pair of counts, as in {name: (successes, trials)}."
        ) from error
    return successes, trials


def _numbered(groups: int) -> list[str]:
    """Names from 1 up, padded with zeros so that they sort in order as text."""
    digits = len(str(groups))
    return [str(number).zfill(digits) for number in range(1, groups + 1)]


def _not_a_column() -> TallyflowError:
    return TallyflowError("Give a flat sequence of values of one type, such as [1, 0, 1].")
