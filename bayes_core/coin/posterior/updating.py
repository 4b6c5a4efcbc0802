"""Bayes' theorem for counts: a prior and some successes in some trials give a posterior."""

import numpy as np

from ...errors import TallyflowError
from ...kernels.arrays import Floats, Ints
from ..priors import BetaPrior, GridPrior, Prior
from .beta import BetaPosterior
from .grid import GridPosterior

Posterior = BetaPosterior | GridPosterior

MAX_GRID_WORK = 100_000_000  # distinct (successes, trials) x points of a grid prior: time grows with both


def posterior_of(prior: Prior, successes: Ints, trials: Ints) -> Posterior:
    """One posterior for each entry of `successes` and `trials`."""
    failures = (trials - successes).astype(np.float64)
    if isinstance(prior, BetaPrior):
        return BetaPosterior(successes.astype(np.float64) + prior.a, failures + prior.b)
    require_grid_work_within(MAX_GRID_WORK, prior, len(trials))
    return GridPosterior(prior, likelihood=BetaPosterior(successes.astype(np.float64) + 1, failures + 1))


def before_data(prior: Prior) -> Posterior:
    """The prior itself, as the one posterior of no trials."""
    return posterior_of(prior, np.zeros(1, np.int64), np.zeros(1, np.int64))


def log_bayes_factor(prior: Prior, posterior: Posterior, rate: float) -> Floats:
    """log P(data | prior) - log P(data | rate), which is the log of the prior over the posterior at `rate`.

    That is the Savage-Dickey density ratio: J. M. Dickey, The weighted likelihood ratio, linear hypotheses on
    normal location parameters, Annals of Mathematical Statistics 42(1), 1971.
    """
    at = np.array([rate])
    if isinstance(posterior, GridPosterior):  # its prior may be 0 at the rate, and the ratio 0 / 0
        return posterior.log_area - posterior.likelihood.log_density(at)[:, 0]
    return before_data(prior).log_density(at)[0, 0] - posterior.log_density(at)[:, 0]


def require_grid_work_within(limit: int, prior: Prior, posteriors: int) -> None:
    if isinstance(prior, GridPrior) and posteriors * len(prior.points) > limit:
        raise TallyflowError(
            f"{posteriors:,} groups with different counts x {len(prior.points):,} points of the prior is "
            f"past the limit of {limit:,}. Draw the prior with fewer points, or fit with a Beta prior."
        )
