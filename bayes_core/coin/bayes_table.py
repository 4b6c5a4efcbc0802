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
    """The prior adds up to 1 over the points, and so does each group's posterior."""

    p: Floats  # (points,)
    log_prior: Floats  # (points,)
    log_likelihood: Floats  # (groups, points): the binomial probability of the group's counts
    log_evidence: Floats  # (groups,): the sum of prior x likelihood
    is_coarse: Mask  # (groups,): the points lie too far apart to show the true posterior

    @property
    def log_posterior(self) -> Floats:
        # Scaled from the peak: subtracting a log evidence of -10^8 would leave few digits.
        joint = self.log_prior + self.log_likelihood
        joint -= joint.max(axis=1, keepdims=True)
        return joint - np.log(np.exp(joint).sum(axis=1, keepdims=True))

    @property
    def prior(self) -> Floats:
        return np.exp(self.log_prior)

    @property
    def likelihood(self) -> Floats:
        return np.exp(self.log_likelihood)

    @property
    def posterior(self) -> Floats:
        return np.exp(self.log_posterior)

    def rows(self) -> pa.Table:
        """One row for each group and point. `group` is the group's index; the log of 0 is minus infinity."""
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
    """The table at `points` rates from 0 to 1, both ends included."""
    require_grid_size(points, len(coin))
    p = np.arange(points) / (points - 1)
    log_prior = _log_prior(coin.prior, p)
    scaled_likelihood = posterior_of(UNIFORM, coin.successes, coin.trials)  # whose area is 1, not 1 / (n + 1)
    log_likelihood = scaled_likelihood.log_density(p) - np.log1p(coin.trials)[:, None]
    if np.isneginf(log_prior + log_likelihood).all(axis=1).any():
        raise TallyflowError(
            f"Prior x likelihood is 0 at all {points:,} points, since the prior's weight lies between them. "
            "Use a larger --grid."
        )
    log_prior = log_prior - np.asarray(logsumexp(log_prior))
    log_evidence = np.asarray(logsumexp(log_prior + log_likelihood, axis=1))
    return GridTable(p, log_prior, log_likelihood, log_evidence, is_coarse=coin.sd() < p[1])


def _log_prior(prior: Prior, p: Floats) -> Floats:
    """The density at each point. Where it is infinite, at an end, the mass nearest to that end, per step."""
    heights = before_data(prior).log_density(p)[0]
    if isinstance(prior, BetaPrior):
        step = p[1]
        for end, near, far in ((0, prior.a, prior.b), (-1, prior.b, prior.a)):
            if near < 1:
                with np.errstate(divide="ignore"):
                    heights[end] = np.log(betainc(near, far, step / 2) / step)
    return heights
