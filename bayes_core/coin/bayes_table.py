"""Bayes' theorem in the open: prior x likelihood / evidence, at evenly spaced rates.

The table is for reading. A coin's means and intervals never come from it, so a coarse one cannot spoil them.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy.special import betainc, logsumexp

from ..errors import TallyflowError
from ..kernels.arrays import Floats, Mask
from ..settings.coin import require_grid_size
from .model import Coin
from .posterior.updating import before_data, posterior_of
from .priors import UNIFORM, BetaPrior, Prior


@dataclass(frozen=True, eq=False)
class GridTable:
    """Bayes' theorem at some rates, as `grid_table` makes it.

    Attributes
    ----------
    p
        The rates, of shape (points,).
    log_prior
        The log of each rate's prior probability, of shape (points,).
    log_likelihood
        The log of the binomial probability of each group's counts, of shape (groups, points).
    log_evidence
        The log of the sum of prior x likelihood, of shape (groups,).
    is_coarse
        Whether the rates lie too far apart to show a group's true posterior, of shape (groups,).

    Examples
    --------
    >>> from tallyflow import coin_from_counts
    >>> table = grid_table(coin_from_counts(1, 1), 3)
    >>> table.p, table.prior.round(2)
    (array([0. , 0.5, 1. ]), array([0.33, 0.33, 0.33]))
    >>> table.likelihood.round(2), table.posterior.round(2)
    (array([[0. , 0.5, 1. ]]), array([[0.  , 0.33, 0.67]]))
    """

    p: Floats
    log_prior: Floats
    log_likelihood: Floats
    log_evidence: Floats
    is_coarse: Mask

    @property
    def log_posterior(self) -> Floats:
        """(groups, points). The log of 0 is minus infinity."""
        # Scaled from the peak: subtracting a log evidence of -10^8 would leave few digits.
        log_joint = self.log_prior + self.log_likelihood
        log_joint -= log_joint.max(axis=1, keepdims=True)
        return log_joint - np.log(np.exp(log_joint).sum(axis=1, keepdims=True))

    @property
    def prior(self) -> Floats:
        """(points,), adding up to 1."""
        return np.exp(self.log_prior)

    @property
    def likelihood(self) -> Floats:
        """(groups, points)."""
        return np.exp(self.log_likelihood)

    @property
    def posterior(self) -> Floats:
        """(groups, points), adding up to 1 for each group."""
        return np.exp(self.log_posterior)

    def rows(self) -> pa.Table:
        """An Arrow table with one row for each group and point. Its column `group` is the group's index.

        Examples
        --------
        >>> from tallyflow import coin_from_counts
        >>> grid_table(coin_from_counts(1, 1), 3).rows().column_names
        ['group', 'p', 'prior', 'likelihood', 'posterior', 'log_prior', 'log_likelihood', 'log_posterior']
        """
        groups, points = self.log_likelihood.shape
        logs = {
            "prior": np.tile(self.log_prior, groups),
            "likelihood": self.log_likelihood.ravel(),
            "posterior": self.log_posterior.ravel(),
        }
        return pa.table(
            {"group": np.repeat(np.arange(groups), points), "p": np.tile(self.p, groups)}
            | {name: np.exp(values) for name, values in logs.items()}
            | {f"log_{name}": values for name, values in logs.items()}
        )


def grid_table(coin: Coin, points: int) -> GridTable:
    """Tabulate Bayes' theorem for each of a coin's groups.

    Parameters
    ----------
    coin
        Its prior and counts are used.
    points
        How many evenly spaced rates to take from 0 to 1, both ends included.

    Returns
    -------
    GridTable

    Examples
    --------
    >>> from tallyflow import coin_from_counts
    >>> table = grid_table(coin_from_counts(8, 10), points=11)
    >>> table.p[table.posterior.argmax(axis=1)]
    array([0.8])
    """
    require_grid_size(points, len(coin))
    p = np.arange(points) / (points - 1)
    step = p[1]
    log_prior = _log_prior(coin.prior, p, step)
    # The posterior under a uniform prior is the likelihood times (trials + 1).
    under_uniform = posterior_of(UNIFORM, coin.successes, coin.trials)
    log_likelihood = under_uniform.log_density(p) - np.log1p(coin.trials)[:, None]
    if np.isneginf(log_prior + log_likelihood).all(axis=1).any():
        raise TallyflowError(
            f"Prior x likelihood is 0 at all {points:,} points, since the prior's weight lies between them. "
            "Use a larger grid."
        )
    log_prior = log_prior - np.asarray(logsumexp(log_prior))
    log_evidence = np.asarray(logsumexp(log_prior + log_likelihood, axis=1))
    return GridTable(p, log_prior, log_likelihood, log_evidence, is_coarse=coin.sd() < step)


def _log_prior(prior: Prior, p: Floats, step: float) -> Floats:
    """The log density at each point. Where it is infinite, at an end, the mass nearest to that end stands in."""
    log_heights = before_data(prior).log_density(p)[0]
    if isinstance(prior, BetaPrior):
        if prior.a < 1:
            log_heights[0] = _log_height_near_zero(prior.a, prior.b, step)
        if prior.b < 1:
            log_heights[-1] = _log_height_near_zero(prior.b, prior.a, step)
    return log_heights


def _log_height_near_zero(a: float, b: float, step: float) -> float:
    """The mass of Beta(a, b) within half a step of 0, as a height over one step."""
    with np.errstate(divide="ignore"):
        return np.log(betainc(a, b, step / 2) / step)
