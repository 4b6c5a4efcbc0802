"""Bayes' theorem for counts: a prior and some successes in some trials give a posterior."""

import numpy as np

from ...errors import TallyflowError
from ...kernels.arrays import Floats, Ints
from ..priors import BetaPrior, GridPrior, Prior
from .beta import BetaPosterior
from .grid import GridPosterior

Posterior = BetaPosterior | GridPosterior

MAX_GRID_WORK = 100_000_000  # distinct (successes, trials) x points of a grid prior


def posterior_of(prior: Prior, successes: Ints, trials: Ints) -> Posterior:
    wins, losses = successes.astype(np.float64), (trials - successes).astype(np.float64)
    if isinstance(prior, BetaPrior):
        return BetaPosterior(wins + prior.a, losses + prior.b)
    require_grid_work_within(MAX_GRID_WORK, prior, len(trials))
    return GridPosterior(prior, BetaPosterior(wins + 1, losses + 1))


def before_data(prior: Prior) -> Posterior:
    """The prior itself, as a posterior with one member."""
    return posterior_of(prior, np.zeros(1, np.int64), np.zeros(1, np.int64))


def log_bayes_factor(prior: Prior, posterior: Posterior, rate: float) -> Floats:
    """log P(data | prior) - log P(data | rate): by Savage and Dickey, a ratio of densities at `rate`."""
    at = np.array([rate])
    if isinstance(posterior, GridPosterior):  # whose prior may be 0 at the rate
        return posterior.log_area - posterior.likelihood.log_density(at)[:, 0]
    return before_data(prior).log_density(at)[0, 0] - posterior.log_density(at)[:, 0]


def require_grid_work_within(limit: int, prior: Prior, posteriors: int) -> None:
    if isinstance(prior, GridPrior) and posteriors * len(prior.points) > limit:
        raise TallyflowError(
            f"{posteriors:,} groups with different counts x {len(prior.points):,} points of the prior is "
            f"past the limit of {limit:,}. Draw the prior with fewer points, or use --prior beta:A,B."
        )
