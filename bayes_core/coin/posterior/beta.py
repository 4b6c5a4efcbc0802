"""Many Beta distributions at once: the posteriors under a Beta prior, in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincc, betaincinv, betaln, expit, gammaln, logit, xlog1py, xlogy

from ...kernels.arrays import Floats, Ints
from .quadrature import graded_mesh
from .roots import find_roots

_BATCH_SIZE = 1 << 15  # posteriors: it bounds the memory of their breakpoints
_NEGLIGIBLE_DROP = 29  # in log density: about 1e-13 of the mass lies beyond
_TAIL_REACH = 36  # in widths of the peak: by then even an exponential tail has made that drop
_LARGEST_EXPONENT = 500  # e^x overflows past 709, and log(1 + c e^x) is a straight line long before

# SciPy 1.17's inverse can be far out for large counts, as for Beta(1000, 3e8), so those quantiles are checked.
_LARGEST_UNCHECKED = 1e4  # a + b
_MOST_QUANTILE_ERROR = 1e-8  # in the probability below it: a hundredth of the accuracy promised
_QUANTILE_TOLERANCE = 1e-9  # of one that is solved again, so that it would pass the check

_EQUAL_HEIGHTS_TOLERANCE = 1e-6  # in log density. An interval's length is stationary there, so this is plenty
_MOST_UNEVEN_TAILS = 30.0  # log of the ratio of the two tails' masses: past it, one is negligible
_STIRLING_SERIES_FROM = 100  # from here two terms are right to 1e-13, and subtraction would lose more


class _Peak(NamedTuple):
    """The peak of each density of the log odds. Each field is (posteriors,)."""

    position: Floats
    log_height: Floats
    direction: Floats  # -1 where a > b: that Beta is mirrored, so that the smaller parameter comes first
    smaller: Floats  # min(a, b)
    total: Floats  # a + b


@dataclass(frozen=True)
class BetaPosterior:
    """The distributions Beta(a[i], b[i]). Results are (posteriors,) unless a method says otherwise."""

    a: Floats
    b: Floats

    def __len__(self) -> int:
        return len(self.a)

    def take(self, which: Ints | slice) -> "BetaPosterior":
        return BetaPosterior(self.a[which], self.b[which])

    def batches(self) -> Iterator["BetaPosterior"]:
        """Runs of posteriors few enough to work on at once."""
        if len(self) <= _BATCH_SIZE:
            return iter([self])  # with what it has cached
        return (self.take(slice(start, start + _BATCH_SIZE)) for start in range(0, len(self), _BATCH_SIZE))

    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    def sd(self) -> Floats:
        total = self.a + self.b
        return np.sqrt(self.a * self.b / (total + 1)) / total

    def mode(self) -> Floats:
        """A J or U shape peaks at its heavier end (0 on a tie). The flat Beta(1, 1) is given 1/2."""
        a, b = self.a, self.b
        modes = np.where(a > b, 1.0, 0.0)
        modes[(a == 1) & (b == 1)] = 0.5
        return np.divide(a - 1, a + b - 2, out=modes, where=(a > 1) & (b > 1))

    def quantile(self, mass_below: Floats | float) -> Floats:
        rates = betaincinv(self.a, self.b, mass_below)
        mass_below = np.broadcast_to(mass_below, len(self))
        checked = np.flatnonzero((self.a + self.b > _LARGEST_UNCHECKED) & (np.minimum(self.a, self.b) > 1))
        error = betainc(self.a[checked], self.b[checked], rates[checked]) - mass_below[checked]
        wrong = checked[~(np.abs(error) < _MOST_QUANTILE_ERROR)]  # NaN is wrong too
        if len(wrong):
            rates[wrong] = self.take(wrong)._quantile_by_newton(mass_below[wrong])
        return rates

    def p_above(self, rate: float) -> Floats:
        return betaincc(self.a, self.b, rate)

    def shortest_interval(self, level: float) -> tuple[Floats, Floats]:
        mass_outside = 1 - level
        # A J or U shape leaves all that mass at the end away from its mode, and the flat shape half at each end.
        lower_tail = mass_outside * self.mode()
        peaked = np.flatnonzero((self.a > 1) & (self.b > 1))
        lower_tail[peaked] = self.take(peaked)._lower_tail_for_equal_heights(level)
        up_to_upper = np.where(lower_tail == mass_outside, 1, lower_tail + level)  # 1 without rounding
        return self.quantile(lower_tail), self.quantile(up_to_upper)

    def log_density(self, rates: Floats) -> Floats:
        """(posteriors, rates). `rates` is one row for all the posteriors, or a row for each."""
        is_inside = (rates > 0) & (rates < 1)
        p = np.where(is_inside, rates, 0.5)  # any harmless rate stands in for an end
        inside = self.log_density_of_log_odds(logit(p)) - np.log(p) - np.log1p(-p)
        if is_inside.all():
            return inside
        a, b = self.a[:, None], self.b[:, None]
        at_ends = xlogy(a - 1, rates) + xlog1py(b - 1, -rates) - betaln(a, b)
        return np.where(is_inside, inside, at_ends)

    def log_density_of_log_odds(self, x: Floats, which: Ints | slice = slice(None)) -> Floats:
        """(which, points). `x` is one row for all the posteriors `which`, or a row for each.

        For large counts, a log p + b log(1 - p) - log B(a, b) is mostly rounding error. So it is measured from
        its peak: at a distance d, it has changed by a d - (a + b) log(1 + (e^d - 1) a / (a + b)).
        """
        position, log_height, direction, smaller, total = (field[which, None] for field in self._peak)
        distance = (x - position) * direction
        capped = np.minimum(distance, _LARGEST_EXPONENT)
        log_term = np.log1p(smaller / total * np.expm1(capped)) + (distance - capped)
        return log_height + smaller * distance - total * log_term

    def breakpoints(self) -> Floats:
        """(posteriors, points): ascending log odds that span each one's mass, a panel apart.

        Short rows repeat their last value.
        """
        # A parameter below 1 lengthens a tail, but does not widen the bend at the peak.
        a, b = np.maximum(self.a, 1), np.maximum(self.b, 1)
        slowest_decay = min(self.a.min(), self.b.min(), 1)
        mesh = graded_mesh(_TAIL_REACH / slowest_decay)
        width = np.sqrt(1 / a + 1 / b)
        points = np.log(a / b)[:, None] + width[:, None] * mesh

        # Keep the points that matter, and one more on each side.
        matters = self.log_density_of_log_odds(points) > self._peak.log_height[:, None] - _NEGLIGIBLE_DROP
        first = np.maximum(matters.argmax(axis=1) - 1, 0)
        last = np.minimum(len(mesh) - matters[:, ::-1].argmax(axis=1), len(mesh) - 1)
        kept = np.minimum(first[:, None] + np.arange((last - first).max() + 1), last[:, None])
        return points[np.arange(len(self))[:, None], kept]

    @property
    def kinks(self) -> Floats:
        """Log odds at which the densities are not smooth."""
        return np.empty(0)

    @cached_property
    def _peak(self) -> _Peak:
        """Its height comes from Stirling's formula, whose large terms cancel on paper and not in floats.

        See C. Loader, Fast and Accurate Computation of Binomial Probabilities, unpublished manuscript, 2000,
        on which R's `dbinom` is built.
        """
        a, b = self.a, self.b
        total = a + b
        error_a, error_b, error_total = _stirling_error(np.array([a, b, total]))
        return _Peak(
            position=np.log(a / b),
            log_height=np.log(a * b / (2 * np.pi * total)) / 2 - error_a - error_b + error_total,
            direction=np.where(a <= b, 1.0, -1.0),
            smaller=np.minimum(a, b),
            total=total,
        )

    def _quantile_by_newton(self, mass_below: Floats) -> Floats:
        def excess_mass(x: Floats, which: Ints) -> tuple[Floats, Floats]:
            density = np.exp(self.log_density_of_log_odds(x[:, None], which)[:, 0])
            return betainc(self.a[which], self.b[which], expit(x)) - mass_below[which], density

        span = self.breakpoints()
        return expit(
            find_roots(excess_mass, span[:, 0], span[:, -1], self._peak.position, _QUANTILE_TOLERANCE)
        )

    def _lower_tail_for_equal_heights(self, level: float) -> Floats:
        """How much lies below the interval that holds `level` and whose ends are equally high.

        The unknown, `split`, is the log of the lower tail's mass over the upper tail's.
        """
        mass_outside = 1 - level

        def height_gap(split: Floats, which: Ints) -> tuple[Floats, Floats]:
            some = self.take(which)
            lower_tail = mass_outside * expit(split)
            lower = some.quantile(lower_tail)
            upper = some.quantile(np.minimum(lower_tail + level, 1))
            ends = np.stack([lower, upper], axis=1)  # (which, 2)
            log_heights = some.log_density(ends)
            with np.errstate(all="ignore"):  # an end may be 0 or 1; a slope of NaN leads to bisection
                slope_by_rate = (some.a[:, None] - 1) / ends - (some.b[:, None] - 1) / (1 - ends)
                slope_by_mass = slope_by_rate / np.exp(log_heights)
                slope_by_split = (slope_by_mass[:, 0] - slope_by_mass[:, 1]) * lower_tail * expit(-split)
                return log_heights[:, 0] - log_heights[:, 1], slope_by_split

        limit = np.full(len(self), _MOST_UNEVEN_TAILS)
        equal_tails = np.zeros(len(self))
        split = find_roots(height_gap, -limit, limit, equal_tails, _EQUAL_HEIGHTS_TOLERANCE)
        return mass_outside * expit(split)


def _stirling_error(x: Floats) -> Floats:
    """log Gamma(x) less Stirling's formula for it."""
    by_subtraction = gammaln(x) - (x - 0.5) * np.log(x) + x - np.log(2 * np.pi) / 2
    by_series = (1 - 1 / (30 * x * x)) / (12 * x)
    return np.where(x < _STIRLING_SERIES_FROM, by_subtraction, by_series)
