"""The posteriors under a prior of any shape, by quadrature.

The prior's points only draw its shape. Each posterior is integrated on panels of its own, laid where its mass
lies and as narrow as it needs, so a coarse prior costs no accuracy.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from ...errors import TallyflowError
from ...kernels.arrays import Floats, Ints, ranges
from ..priors import GridPrior
from .beta import BetaPosterior, ladder
from .numerics import WHOLE, nodes_between, solve

_RUNGS = ladder(50)
_NEGLIGIBLE_DROP = 70  # in a bound on log density, which can be loose by a factor of 10^15
_NEGLIGIBLE_MASS = 1e-16
_NARROWEST = 1e-10  # in log odds: across less, floats are too sparse to integrate on
_PANELS_A_PART = 1 << 16
_FAR = 700.0  # log odds that stand for a rate of 0 or 1


@dataclass(frozen=True)
class _Panels:
    """Stretches of log odds, ascending within each member, and the members in order."""

    owner: Ints
    left: Floats
    right: Floats
    masses: Floats  # (panels, nodes), adding up to 1 for each member
    first: Ints  # (members,)
    log_area: Floats  # (members,) of prior x likelihood, before that scaling

    @cached_property
    def last(self) -> Ints:
        return np.append(self.first[1:], len(self.owner)) - 1

    @cached_property
    def rates(self) -> Floats:
        return expit(nodes_between(self.left, self.right))

    def expectation(self, values: Floats) -> Floats:
        return np.add.reduceat((self.masses * values).sum(axis=1), self.first)

    def by_member(self, values: Floats) -> Floats:
        """One value a panel, as a row for each member. Short rows repeat their last value."""
        places = self.first[:, None] + np.arange((self.last - self.first).max() + 1)
        return values[np.minimum(places, self.last[:, None])]

    @cached_property
    def mass_through(self) -> Floats:
        """(members, most panels): the mass up to the right edge of each. Padding goes on rising."""
        return np.cumsum(self.by_member(self.masses.sum(axis=1)), axis=1)


@dataclass(frozen=True)
class GridPosterior:
    """The same methods as `BetaPosterior`. Summaries hold all panels in memory, so ask them of `parts()`."""

    prior: GridPrior
    likelihood: BetaPosterior  # Beta(successes + 1, failures + 1)

    def __len__(self) -> int:
        return len(self.likelihood)

    def take(self, members: Ints | slice) -> "GridPosterior":
        return GridPosterior(self.prior, self.likelihood.take(members))

    def parts(self) -> Iterator["GridPosterior"]:
        size = self._part_size
        if len(self) <= size:
            return iter([self])
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def mean(self) -> Floats:
        return self._panels.expectation(self._panels.rates)

    def sd(self) -> Floats:
        panels = self._panels
        return np.sqrt(panels.expectation((panels.rates - self.mean()[panels.owner, None]) ** 2))

    def mode(self) -> Floats:
        """The highest peak. The density has one peak in each panel, found by halving."""
        panels, points = self._panels, self.prior.points
        low, high = expit(panels.left), expit(panels.right)
        piece = (np.searchsorted(points, (low + high) / 2) - 1).clip(0, len(points) - 2)
        prior_slope = (np.diff(self.prior.weights) / np.diff(points))[piece]
        successes, failures = self.likelihood.a[panels.owner] - 1, self.likelihood.b[panels.owner] - 1
        for _ in range(50):
            p = (low + high) / 2
            rises = (
                prior_slope * p * (1 - p) + self.prior.density(p) * (successes * (1 - p) - failures * p) > 0
            )
            low, high = np.where(rises, p, low), np.where(rises, high, p)
        peaks = (low + high) / 2
        heights = self.take(panels.owner)._log_product(peaks[:, None])[:, 0]
        return _tidy(peaks[panels.first + panels.by_member(heights).argmax(axis=1)])

    def quantile(self, below: Floats | float) -> Floats:
        panels, below = self._panels, np.broadcast_to(below, len(self))
        passed = np.minimum((panels.mass_through < below[:, None]).sum(axis=1), panels.last - panels.first)
        panel = panels.first + passed
        left, right, mass = panels.left[panel], panels.right[panel], panels.masses[panel].sum(axis=1)
        wanted = below - (panels.mass_through[np.arange(len(self)), passed] - mass)

        def excess(x: Floats, which: Ints) -> tuple[Floats, Floats]:
            at = np.column_stack([nodes_between(left[which], x), x])
            heights = np.exp(self.log_density_of_log_odds(at, which))
            return heights[:, :-1] @ WHOLE * (x - left[which]) - wanted[which], heights[:, -1]

        start = left + (right - left) * (wanted / mass).clip(0, 1)
        return expit(solve(excess, left, right, start, 1e-11))

    def p_above(self, rate: float) -> Floats:
        panels = self._panels
        left = np.clip(logit(rate), panels.left, panels.right)
        heights = np.exp(self.log_density_of_log_odds(nodes_between(left, panels.right), panels.owner))
        return np.add.reduceat(heights @ WHOLE * (panels.right - left), panels.first).clip(0, 1)

    def shortest_interval(self, level: float) -> tuple[Floats, Floats]:
        """There may be several peaks, so scan for the shortest, then slide it until its ends are level."""
        tried = np.linspace(0, 1 - level, 33)
        lengths = np.array([self.quantile(below + level) - self.quantile(below) for below in tried])
        best = lengths.argmin(axis=0)
        low, high = tried[np.maximum(best - 1, 0)], tried[np.minimum(best + 1, len(tried) - 1)]
        for _ in range(28):
            below = (low + high) / 2
            heights = self._log_product(np.column_stack([self.quantile(below), self.quantile(below + level)]))
            should_rise = heights[:, 0] < heights[:, 1]
            low, high = np.where(should_rise, below, low), np.where(should_rise, high, below)
        is_shorter = self.quantile(low + level) - self.quantile(low) < lengths.min(axis=0)
        below = np.where(is_shorter, low, tried[best])
        return _tidy(self.quantile(below)), self.quantile(below + level)

    def log_density(self, rates: Floats) -> Floats:
        return self._log_product(rates) - self.log_area[:, None]

    def log_density_of_log_odds(self, x: Floats, members: Ints | slice = slice(None)) -> Floats:
        return self._log_product_of_log_odds(x, members) - self.log_area[members, None]

    def landmarks(self) -> Floats:
        panels = self._panels
        # After a gap in the mass, a panel's left edge is not its neighbour's right edge.
        is_kept = np.ones((len(panels.owner), 2), bool)
        is_kept[1:, 0] = panels.left[1:] != panels.right[:-1]
        is_kept[panels.first, 0] = True
        edges = np.column_stack([panels.left, panels.right])[is_kept]
        counts = np.add.reduceat(is_kept.sum(axis=1), panels.first)
        ends = np.cumsum(counts)[:, None]
        return edges[np.minimum(ends - counts[:, None] + np.arange(counts.max()), ends - 1)]

    @cached_property
    def kinks(self) -> Floats:
        return logit(self.prior.points).clip(-_FAR, _FAR)

    @cached_property
    def log_area(self) -> Floats:
        """Of prior x likelihood, where the likelihood is scaled to an area of 1."""
        return np.concatenate([part._panels.log_area for part in self.parts()])

    @property
    def _part_size(self) -> int:
        return max(_PANELS_A_PART // (len(self.prior.points) + len(_RUNGS)), 1)

    def _log_product(self, rates: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return self.likelihood.log_density(rates) + np.log(self.prior.density(rates))

    def _log_product_of_log_odds(self, x: Floats, members: Ints | slice) -> Floats:
        with np.errstate(divide="ignore"):
            return self.likelihood.log_density_of_log_odds(x, members) + np.log(self.prior.density(expit(x)))

    @cached_property
    def _panels(self) -> _Panels:
        owner, left, right = self._lay_panels()
        first = np.searchsorted(owner, np.arange(len(self)))
        heights = self._log_product_of_log_odds(nodes_between(left, right), owner)
        peak = np.maximum.reduceat(heights.max(axis=1), first)
        if not np.isfinite(peak).all():
            raise _too_far_outside()
        masses = np.exp(heights - peak[owner, None]) * WHOLE * (right - left)[:, None]
        area = np.add.reduceat(masses.sum(axis=1), first)
        masses /= area[owner, None]
        kept = masses.sum(axis=1) > _NEGLIGIBLE_MASS
        first = np.searchsorted(owner[kept], np.arange(len(self)))
        return _Panels(owner[kept], left[kept], right[kept], masses[kept], first, peak + np.log(area))

    def _lay_panels(self) -> tuple[Ints, Floats, Floats]:
        """Cut each straight piece of the prior that matters along a ladder from its likeliest point."""
        a, b = self.likelihood.a, self.likelihood.b
        tallest = np.maximum(self.prior.weights[:-1], self.prior.weights[1:])
        low, high = self.kinks[:-1][tallest > 0], self.kinks[1:][tallest > 0]
        likeliest = np.clip(np.log(a / b)[:, None], low, high)
        bound = self.likelihood.log_density_of_log_odds(likeliest) + np.log(tallest[tallest > 0])
        owner, piece = np.nonzero(bound > bound.max(axis=1, keepdims=True) - _NEGLIGIBLE_DROP)
        low, high, centre, a, b = low[piece], high[piece], likeliest[owner, piece], a[owner], b[owner]

        slope = a * expit(-centre) - b * expit(centre)
        curvature = (a + b) * np.exp(log_expit(centre) + log_expit(-centre))
        width = 1 / (np.abs(slope) + np.sqrt(curvature))
        if width.min() < _NARROWEST:
            raise _too_far_outside()
        first = np.maximum(np.searchsorted(_RUNGS, (low - centre) / width, "right") - 1, 0)
        counts = np.minimum(np.searchsorted(_RUNGS, (high - centre) / width), len(_RUNGS) - 1) - first
        rung, cut = ranges(first, counts), np.repeat(np.arange(len(owner)), counts)
        left, right = np.clip(centre[cut] + width[cut] * _RUNGS[[rung, rung + 1]], low[cut], high[cut])
        return owner[cut], left, right


def _too_far_outside() -> TallyflowError:
    return TallyflowError(
        "A group's data lie so far outside the grid prior that its posterior cannot be computed. "
        "Give the prior some weight at the rates that the data show."
    )


def _tidy(rates: Floats) -> Floats:
    """Panels stop just short of a rate of 0, which is what a result down there means."""
    return np.where(rates < _NEGLIGIBLE_MASS, 0, rates)
