"""Maximum likelihood for groups whose rates are drawn from one Beta."""

from typing import Any

import numpy as np
import scipy.optimize
from scipy.special import digamma, expit, gammaln

from ..kernels.arrays import Floats

MIN_STRENGTH = 0.1  # groups that are all successes or all failures would drive it to 0

_brentq: Any = scipy.optimize.brentq  # its type depends on a flag


class _RisingFactorials:
    """The sum over groups of log x (x + 1) ... (x + count - 1), taken once for each distinct count."""

    def __init__(self, counts: Floats) -> None:
        self._counts, repeats = np.unique(counts[counts > 0], return_counts=True)
        self._repeats = repeats.astype(np.float64)

    def value(self, x: float) -> float:
        return float(np.sum(self._repeats * (gammaln(x + self._counts) - gammaln(x))))

    def slope(self, x: float) -> float:
        return float(np.sum(self._repeats * (digamma(x + self._counts) - digamma(x))))


def likeliest_beta(successes: Floats, trials: Floats, cap: float) -> tuple[float, float]:
    """Its mean a / (a + b), and its strength a + b, which is at most `cap`."""
    wins, losses, totals = map(_RisingFactorials, (successes, trials - successes, trials))

    def likeliest_mean(strength: float) -> float:
        def slope(log_odds: float) -> float:
            up, down = wins.slope(strength * expit(log_odds)), losses.slope(strength * expit(-log_odds))
            return float(np.log(up / down))  # nearly a straight line, so few steps find its root

        return float(expit(_brentq(slope, -36, 36, xtol=1e-11)))

    def log_likelihood(strength: float) -> float:
        mean = likeliest_mean(strength)
        return wins.value(strength * mean) + losses.value(strength * (1 - mean)) - totals.value(strength)

    def slope(strength: float) -> float:
        mean = likeliest_mean(strength)
        gain = mean * wins.slope(strength * mean) + (1 - mean) * losses.slope(strength * (1 - mean))
        return gain - totals.slope(strength)

    # The likelihood can have more than one peak, so scan for the highest before climbing it.
    strengths = np.geomspace(MIN_STRENGTH, cap, int(np.log(cap / MIN_STRENGTH)) + 3)
    best = int(np.argmax([log_likelihood(strength) for strength in strengths]))
    low, high = strengths[max(best - 1, 0)], strengths[min(best + 1, len(strengths) - 1)]
    strength = _brentq(slope, low, high, rtol=1e-10) if slope(low) > 0 > slope(high) else strengths[best]
    return likeliest_mean(strength), float(strength)
