"""Maximum likelihood for groups whose rates are drawn from one Beta: the beta-binomial model.

With x^(n) for the rising factorial x (x + 1) ... (x + n - 1), a group's likelihood is proportional to
a^(successes) b^(failures) / (a + b)^(trials). It is maximised over the mean a / (a + b) for each strength a + b,
and that profile likelihood over the strength.

See D. A. Griffiths, Maximum likelihood estimation for the beta-binomial distribution and an application to the
household distribution of the total number of cases of a disease, Biometrics 29(4), 1973.
"""

from typing import Any

import numpy as np
import scipy.optimize
from scipy.special import digamma, expit, gammaln

from ..kernels.arrays import Floats

MIN_STRENGTH = 0.1  # groups that are all successes or all failures would drive it to 0

_MOST_LOG_ODDS = 36  # of the mean: much past it, a float cannot tell the mean from 1
_LOG_ODDS_TOLERANCE = 1e-11  # finer than the strength's, whose search sees this error as noise
_STRENGTH_TOLERANCE = 1e-10  # relative, and far finer than any counts can settle it
_FEWEST_SCANNED = 3  # strengths: the best, and a neighbour on each side

_brentq: Any = scipy.optimize.brentq  # its return type depends on an argument


class _LogRisingFactorials:
    """The sum over groups of log x^(count), taken once for each distinct count."""

    def __init__(self, counts: Floats) -> None:
        self._counts, repeats = np.unique(counts[counts > 0], return_counts=True)
        self._repeats = repeats.astype(np.float64)

    def value(self, x: float) -> float:
        return float(np.sum(self._repeats * (gammaln(x + self._counts) - gammaln(x))))

    def slope(self, x: float) -> float:
        return float(np.sum(self._repeats * (digamma(x + self._counts) - digamma(x))))


def likeliest_beta(successes: Floats, trials: Floats, cap: float) -> tuple[float, float]:
    """Its mean a / (a + b), and its strength a + b, which is at most `cap`. The counts are (groups,)."""
    of_successes = _LogRisingFactorials(successes)
    of_failures = _LogRisingFactorials(trials - successes)
    of_trials = _LogRisingFactorials(trials)

    def likeliest_mean(strength: float) -> float:
        def imbalance(log_odds: float) -> float:
            """It is 0 where the slopes in a and b are equal. As a log it is nearly straight, so few steps do."""
            slope_in_a = of_successes.slope(strength * expit(log_odds))
            slope_in_b = of_failures.slope(strength * expit(-log_odds))
            return float(np.log(slope_in_a / slope_in_b))

        return float(expit(_brentq(imbalance, -_MOST_LOG_ODDS, _MOST_LOG_ODDS, xtol=_LOG_ODDS_TOLERANCE)))

    def profile_log_likelihood(strength: float) -> float:
        mean = likeliest_mean(strength)
        a, b = strength * mean, strength * (1 - mean)
        return of_successes.value(a) + of_failures.value(b) - of_trials.value(strength)

    def profile_slope(strength: float) -> float:
        mean = likeliest_mean(strength)
        a, b = strength * mean, strength * (1 - mean)
        return mean * of_successes.slope(a) + (1 - mean) * of_failures.slope(b) - of_trials.slope(strength)

    # The likelihood can have more than one peak, so scan for the highest, in steps under a factor of e.
    scanned = np.geomspace(MIN_STRENGTH, cap, int(np.log(cap / MIN_STRENGTH)) + _FEWEST_SCANNED)
    best = int(np.argmax([profile_log_likelihood(strength) for strength in scanned]))
    low = scanned[max(best - 1, 0)]
    high = scanned[min(best + 1, len(scanned) - 1)]
    if profile_slope(low) > 0 > profile_slope(high):
        strength = _brentq(profile_slope, low, high, rtol=_STRENGTH_TOLERANCE)
    else:
        strength = scanned[best]  # as where the likelihood still rises at a limit
    return likeliest_mean(strength), float(strength)
