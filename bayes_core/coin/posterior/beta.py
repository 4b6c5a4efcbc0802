"""Many Beta distributions at once: the posteriors under a Beta prior, in closed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betainc, betaincc, betaincinv, betaln, expit, gammaln, logit, xlog1py, xlogy

from ...kernels.arrays import Floats, Ints
from .numerics import solve

# Distances from a peak, in units of its width, between which one panel resolves the density.
_RUNGS = np.concatenate([[1.5, 3, 4.5, 6, 8, 11, 15, 20, 27, 36, 50], 75 * 2.0 ** np.arange(42)])
_NEGLIGIBLE_DROP = 29  # in log density: about 1e-13 of the mass lies beyond
_PART_SIZE = 1 << 15


def ladder(reach: float) -> Floats:
    """Rungs on both sides of 0, out to the first at or past `reach`."""
    rungs = _RUNGS[: np.searchsorted(_RUNGS, reach) + 1]
    return np.concatenate([-rungs[::-1], [0], rungs])


@dataclass(frozen=True)
class BetaPosterior:
    """Every method gives one value, or one row, for each member Beta(a[i], b[i])."""

    a: Floats
    b: Floats

    def __len__(self) -> int:
        return len(self.a)

    def take(self, members: Ints | slice) -> "BetaPosterior":
        return BetaPosterior(self.a[members], self.b[members])

    def parts(self) -> Iterator["BetaPosterior"]:
        """Runs of members few enough to work on at once."""
        if len(self) <= _PART_SIZE:
            return iter([self])
        return (self.take(slice(start, start + _PART_SIZE)) for start in range(0, len(self), _PART_SIZE))

    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    def sd(self) -> Floats:
        total = self.a + self.b
        return np.sqrt(self.a * self.b / (total + 1)) / total

    def mode(self) -> Floats:
        """A J or U shape peaks at its heavier end (0 on a tie). The flat Beta(1, 1) is given 1/2."""
        a, b = self.a, self.b
        is_peaked = (a > 1) & (b > 1)
        end = np.where((a == 1) & (b == 1), 0.5, a > b)
        return np.where(is_peaked, (a - 1) / np.where(is_peaked, a + b - 2, 1), end)

    def quantile(self, below: Floats | float) -> Floats:
        rates, below = betaincinv(self.a, self.b, below), np.broadcast_to(below, len(self))
        # SciPy 1.17's inverse can be far out for large counts, as for Beta(1000, 3e8), so those are checked.
        large = np.flatnonzero((self.a + self.b > 1e4) & (np.minimum(self.a, self.b) > 1))
        error = betainc(self.a[large], self.b[large], rates[large]) - below[large]
        if len(wrong := large[~(np.abs(error) < 1e-8)]):
            rates[wrong] = self.take(wrong)._quantile_by_newton(below[wrong])
        return rates

    def p_above(self, rate: float) -> Floats:
        return betaincc(self.a, self.b, rate)

    def shortest_interval(self, level: float) -> tuple[Floats, Floats]:
        spare = 1 - level
        below = spare * self.mode()  # right as it stands for J, U and flat shapes
        peaked = np.flatnonzero((self.a > 1) & (self.b > 1))
        below[peaked] = self.take(peaked)._mass_below_equal_heights(level)
        return self.quantile(below), self.quantile(np.where(below == spare, 1, below + level))

    def log_density(self, rates: Floats) -> Floats:
        """At `rates`, which is one row for all members or a row for each."""
        a, b = self.a[:, None], self.b[:, None]
        is_inside = (rates > 0) & (rates < 1)
        inner = np.where(is_inside, rates, 0.5)
        inside = self.log_density_of_log_odds(logit(inner)) - np.log(inner) - np.log1p(-inner)
        if is_inside.all():
            return inside
        return np.where(is_inside, inside, xlogy(a - 1, rates) + xlog1py(b - 1, -rates) - betaln(a, b))

    def log_density_of_log_odds(self, x: Floats, members: Ints | slice = slice(None)) -> Floats:
        """The density of x = log(p / (1 - p)), which is smooth and bounded for every a and b.

        It is measured from its peak: for large counts, a log p + b log(1 - p) - log B(a, b) is mostly noise.
        """
        side, peak_at, smaller, total, peak = self._shape[:, members, None]
        offset = (x - peak_at) * side
        near = np.minimum(offset, 500)  # past here the exponential would overflow, and its log is a line
        return (
            peak + smaller * offset - total * (np.log1p(smaller / total * np.expm1(near)) + (offset - near))
        )

    def landmarks(self) -> Floats:
        """Ascending log odds that span each member's mass, with a smooth density between neighbours."""
        a, b = np.maximum(self.a, 1), np.maximum(self.b, 1)
        rungs = ladder(36 / min(self.a.min(), self.b.min(), 1))
        marks = np.log(a / b)[:, None] + np.sqrt(1 / a + 1 / b)[:, None] * rungs
        matters = self.log_density_of_log_odds(marks) > self._shape[-1, :, None] - _NEGLIGIBLE_DROP
        first = np.maximum(matters.argmax(axis=1) - 1, 0)
        last = np.minimum(len(rungs) - matters[:, ::-1].argmax(axis=1), len(rungs) - 1)
        places = np.minimum(first[:, None] + np.arange((last - first).max() + 1), last[:, None])
        return marks[np.arange(len(self))[:, None], places]

    @property
    def kinks(self) -> Floats:
        """Log odds at which the density is not smooth."""
        return np.empty(0)

    @cached_property
    def _shape(self) -> Floats:
        a, b = self.a, self.b
        total = a + b
        of_a, of_b, of_total = _stirling_error(np.array([a, b, total]))
        peak = np.log(a * b / (2 * np.pi * total)) / 2 - of_a - of_b + of_total
        return np.array([np.where(a <= b, 1.0, -1.0), np.log(a / b), np.minimum(a, b), total, peak])

    def _quantile_by_newton(self, below: Floats) -> Floats:
        def excess(x: Floats, which: Ints) -> tuple[Floats, Floats]:
            density = np.exp(self.log_density_of_log_odds(x[:, None], which)[:, 0])
            return betainc(self.a[which], self.b[which], expit(x)) - below[which], density

        marks = self.landmarks()
        return expit(solve(excess, marks[:, 0], marks[:, -1], np.log(self.a / self.b), 1e-9))

    def _mass_below_equal_heights(self, level: float) -> Floats:
        """How much lies below the interval that holds `level` and whose ends are equally high."""
        spare = 1 - level

        def height_gap(split: Floats, which: Ints) -> tuple[Floats, Floats]:
            part, below = self.take(which), spare * expit(split)
            ends = np.stack([part.quantile(below), part.quantile(np.minimum(below + level, 1))], axis=1)
            heights = part.log_density(ends)
            with np.errstate(all="ignore"):
                rises = ((part.a[:, None] - 1) / ends - (part.b[:, None] - 1) / (1 - ends)) / np.exp(heights)
                return heights[:, 0] - heights[:, 1], (rises[:, 0] - rises[:, 1]) * below * expit(-split)

        far = np.full(len(self), 30.0)
        return spare * expit(solve(height_gap, -far, far, np.zeros(len(self)), 1e-6))


def _stirling_error(x: Floats) -> Floats:
    """log Gamma(x) less Stirling's formula for it."""
    direct = gammaln(x) - (x - 0.5) * np.log(x) + x - np.log(2 * np.pi) / 2
    return np.where(x < 100, direct, (1 - 1 / (30 * x * x)) / (12 * x))
