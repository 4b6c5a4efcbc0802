"""The posteriors under a prior of any shape, by quadrature."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from ...kernels.arrays import Floats, Ints
from ..priors import GridPrior
from .beta import BetaPosterior
from .panels import NEGLIGIBLE_MASS, Panels, kinks_of, log_joint_of_log_odds, panels_of, usual_panel_count
from .quadrature import INTEGRAL, nodes_between
from .roots import find_roots

_PANELS_AT_ONCE = 1 << 16  # 7 MB for an array of their nodes
_QUANTILE_TOLERANCE = 1e-11  # in the probability below it: fine enough to compare intervals' lengths
_MODE_BISECTIONS = 50  # they narrow a panel to about the spacing of floats
_INTERVALS_SCANNED = 33  # an odd number, so that the equal-tailed interval is among them
_INTERVAL_BISECTIONS = 28  # they narrow two steps of that scan to under 1e-9 of the mass


@dataclass(frozen=True)
class GridPosterior:
    """The same methods as `BetaPosterior`. Summaries hold all panels in memory, so ask them of `batches()`."""

    prior: GridPrior
    likelihood: BetaPosterior  # scaled to an area of 1: Beta(successes + 1, failures + 1)

    def __len__(self) -> int:
        return len(self.likelihood)

    def take(self, which: Ints | slice) -> "GridPosterior":
        return GridPosterior(self.prior, self.likelihood.take(which))

    def batches(self) -> Iterator["GridPosterior"]:
        size = max(_PANELS_AT_ONCE // usual_panel_count(self.prior), 1)
        if len(self) <= size:
            return iter([self])  # with what it has cached
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def mean(self) -> Floats:
        return self._panels.expectation(self._panels.rates)

    def sd(self) -> Floats:
        panels = self._panels
        deviations = panels.rates - self.mean()[panels.owner, None]
        return np.sqrt(panels.expectation(deviations**2))

    def mode(self) -> Floats:
        """The highest peak. The density is log-concave in each panel, so bisection finds its one peak there."""
        panels = self._panels
        points = self.prior.points
        low, high = expit(panels.left), expit(panels.right)
        segment = (np.searchsorted(points, (low + high) / 2) - 1).clip(0, len(points) - 2)
        prior_slope = (np.diff(self.prior.weights) / np.diff(points))[segment]
        successes = self.likelihood.a[panels.owner] - 1
        failures = self.likelihood.b[panels.owner] - 1
        for _ in range(_MODE_BISECTIONS):
            p = (low + high) / 2
            # The slope of the log density, times prior x p (1 - p), which keeps its sign and divides by nothing.
            slope = prior_slope * p * (1 - p) + self.prior.density(p) * (successes * (1 - p) - failures * p)
            low = np.where(slope > 0, p, low)
            high = np.where(slope > 0, high, p)
        peaks = (low + high) / 2  # (panels,)
        log_heights = self.take(panels.owner)._log_joint(peaks[:, None])[:, 0]
        highest = panels.first + panels.as_rows(log_heights).argmax(axis=1)
        return _snapped_to_zero(peaks[highest])

    def quantile(self, mass_below: Floats | float) -> Floats:
        panels = self._panels
        mass_below = np.broadcast_to(mass_below, len(self))

        # Find the panel that holds each quantile, and how much of its mass lies below the quantile.
        panels_below = (panels.cumulative_mass < mass_below[:, None]).sum(axis=1)
        panels_below = np.minimum(panels_below, panels.last - panels.first)
        panel = panels.first + panels_below
        left, right = panels.left[panel], panels.right[panel]
        panel_mass = panels.masses[panel].sum(axis=1)
        mass_before = panels.cumulative_mass[np.arange(len(self)), panels_below] - panel_mass
        wanted = mass_below - mass_before

        def excess_mass(x: Floats, which: Ints) -> tuple[Floats, Floats]:
            nodes_and_x = np.column_stack([nodes_between(left[which], x), x])
            heights = np.exp(self.log_density_of_log_odds(nodes_and_x, which))
            mass = heights[:, :-1] @ INTEGRAL * (x - left[which])
            return mass - wanted[which], heights[:, -1]

        start = left + (right - left) * (wanted / panel_mass).clip(0, 1)
        return expit(find_roots(excess_mass, left, right, start, _QUANTILE_TOLERANCE))

    def p_above(self, rate: float) -> Floats:
        panels = self._panels
        left = np.clip(logit(rate), panels.left, panels.right)  # a panel below the rate is left with no width
        heights = np.exp(self.log_density_of_log_odds(nodes_between(left, panels.right), panels.owner))
        masses = heights @ INTEGRAL * (panels.right - left)
        return np.add.reduceat(masses, panels.first).clip(0, 1)

    def shortest_interval(self, level: float) -> tuple[Floats, Floats]:
        """There may be several peaks, so scan for the shortest, then slide it until its ends are equally high."""

        def ends(lower_tail: Floats | float) -> tuple[Floats, Floats]:
            return self.quantile(lower_tail), self.quantile(lower_tail + level)

        def length(lower_tail: Floats | float) -> Floats:
            lower, upper = ends(lower_tail)
            return upper - lower

        scanned = np.linspace(0, 1 - level, _INTERVALS_SCANNED)  # masses of the lower tail
        lengths = np.array([length(lower_tail) for lower_tail in scanned])  # (scanned, posteriors)
        best = lengths.argmin(axis=0)
        low = scanned[np.maximum(best - 1, 0)]
        high = scanned[np.minimum(best + 1, len(scanned) - 1)]
        for _ in range(_INTERVAL_BISECTIONS):
            middle = (low + high) / 2
            log_heights = self._log_joint(np.column_stack(ends(middle)))
            should_rise = log_heights[:, 0] < log_heights[:, 1]
            low = np.where(should_rise, middle, low)
            high = np.where(should_rise, high, middle)
        is_shorter = length(low) < lengths.min(axis=0)
        lower, upper = ends(np.where(is_shorter, low, scanned[best]))
        return _snapped_to_zero(lower), upper

    def log_density(self, rates: Floats) -> Floats:
        return self._log_joint(rates) - self.log_area[:, None]

    def log_density_of_log_odds(self, x: Floats, which: Ints | slice = slice(None)) -> Floats:
        return log_joint_of_log_odds(self.prior, self.likelihood, x, which) - self.log_area[which, None]

    def breakpoints(self) -> Floats:
        return self._panels.breakpoints()

    @cached_property
    def kinks(self) -> Floats:
        return kinks_of(self.prior)

    @cached_property
    def log_area(self) -> Floats:
        """Of prior x likelihood."""
        return np.concatenate([batch._panels.log_area for batch in self.batches()])

    @cached_property
    def _panels(self) -> Panels:
        return panels_of(self.prior, self.likelihood)

    def _log_joint(self, rates: Floats) -> Floats:
        """(posteriors, rates): the log of prior x likelihood."""
        with np.errstate(divide="ignore"):  # the prior may be 0
            return self.likelihood.log_density(rates) + np.log(self.prior.density(rates))


def _snapped_to_zero(rates: Floats) -> Floats:
    """Panels stop just short of a rate of 0, which is what a result down there means."""
    return np.where(rates < NEGLIGIBLE_MASS, 0, rates)
