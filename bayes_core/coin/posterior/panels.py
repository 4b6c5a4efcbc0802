"""The quadrature panels of posteriors under a grid prior.

The prior's points only draw its shape. Each posterior is integrated on panels of its own, laid where its mass
lies and as narrow as it needs, so a coarse prior costs no accuracy.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_expit, logit

from ...errors import TallyflowError
from ...kernels.arrays import Floats, Ints, ranges
from ..priors import GridPrior
from .beta import BetaPosterior
from .quadrature import INTEGRAL, graded_mesh, nodes_between

NEGLIGIBLE_MASS = 1e-16  # adding it to 1 changes no float

_MESH = graded_mesh(reach=50)  # widths: by then even an exponential tail has fallen by e^50
_NEGLIGIBLE_DROP = 70  # in a bound on log density, which can be loose by a factor of 10^15
_NARROWEST = 1e-10  # in log odds: across less, floats are too sparse to integrate on
_FARTHEST = 700.0  # log odds that stand for a rate of 0 or 1: e^700 is still a float


@dataclass(frozen=True)
class Panels:
    """Stretches of log odds, ascending within each posterior, and the posteriors in order."""

    owner: Ints  # (panels,): the posterior that each belongs to
    left: Floats  # (panels,)
    right: Floats  # (panels,)
    masses: Floats  # (panels, nodes), adding up to 1 for each posterior
    first: Ints  # (posteriors,): the index of each one's first panel
    log_area: Floats  # (posteriors,): of prior x likelihood, before that scaling

    @cached_property
    def last(self) -> Ints:
        return np.append(self.first[1:], len(self.owner)) - 1

    @cached_property
    def rates(self) -> Floats:
        """(panels, nodes)"""
        return expit(nodes_between(self.left, self.right))

    @cached_property
    def cumulative_mass(self) -> Floats:
        """(posteriors, most panels): the mass up to the right edge of each. Padding goes on rising."""
        return np.cumsum(self.as_rows(self.masses.sum(axis=1)), axis=1)

    def expectation(self, values: Floats) -> Floats:
        """From `values` (panels, nodes) to their mean under each posterior."""
        return np.add.reduceat((self.masses * values).sum(axis=1), self.first)

    def as_rows(self, values: Floats) -> Floats:
        """From `values` (panels,) to (posteriors, most panels). Short rows repeat their last value."""
        return _padded_rows(values, self.first, self.last)

    def breakpoints(self) -> Floats:
        """(posteriors, most edges): the distinct edges of each one's panels. Short rows repeat their last."""
        # A left edge is its neighbour's right edge, except at the start and after a gap in the mass.
        is_kept = np.ones((len(self.owner), 2), bool)
        is_kept[1:, 0] = self.left[1:] != self.right[:-1]
        is_kept[self.first, 0] = True
        edges = np.column_stack([self.left, self.right])[is_kept]
        counts = np.add.reduceat(is_kept.sum(axis=1), self.first)
        ends = np.cumsum(counts)
        return _padded_rows(edges, ends - counts, ends - 1)


def panels_of(prior: GridPrior, likelihood: BetaPosterior) -> Panels:
    """Lay the panels, weigh their nodes, and drop those with no mass to speak of."""
    owner, left, right = _lay_panels(prior, likelihood)
    posteriors = np.arange(len(likelihood))
    first = np.searchsorted(owner, posteriors)
    log_heights = log_joint_of_log_odds(prior, likelihood, nodes_between(left, right), owner)
    log_peak = np.maximum.reduceat(log_heights.max(axis=1), first)
    if not np.isfinite(log_peak).all():
        raise _too_far_outside()

    masses = np.exp(log_heights - log_peak[owner, None]) * INTEGRAL * (right - left)[:, None]
    area = np.add.reduceat(masses.sum(axis=1), first)
    masses /= area[owner, None]
    kept = masses.sum(axis=1) > NEGLIGIBLE_MASS
    first_kept = np.searchsorted(owner[kept], posteriors)
    return Panels(owner[kept], left[kept], right[kept], masses[kept], first_kept, log_peak + np.log(area))


def log_joint_of_log_odds(
    prior: GridPrior, likelihood: BetaPosterior, x: Floats, which: Ints | slice
) -> Floats:
    """(which, points): the log of prior x likelihood, as a density of the log odds `x`."""
    with np.errstate(divide="ignore"):  # the prior may be 0
        return likelihood.log_density_of_log_odds(x, which) + np.log(prior.density(expit(x)))


def kinks_of(prior: GridPrior) -> Floats:
    """The prior's points, as log odds."""
    return logit(prior.points).clip(-_FARTHEST, _FARTHEST)


def usual_panel_count(prior: GridPrior) -> int:
    """Roughly how many panels a broad posterior has."""
    return len(prior.points) + len(_MESH)


def _lay_panels(prior: GridPrior, likelihood: BetaPosterior) -> tuple[Ints, Floats, Floats]:
    """Each panel's owner and edges: every segment that matters is cut by a graded mesh from its likeliest point."""
    owner, low, high, centre = _segments_that_matter(prior, likelihood)

    # The distance in which the log likelihood falls by about 1, from its slope and curvature at the centre.
    a, b = likelihood.a[owner], likelihood.b[owner]
    slope = a * expit(-centre) - b * expit(centre)
    curvature = (a + b) * np.exp(log_expit(centre) + log_expit(-centre))
    width = 1 / (np.abs(slope) + np.sqrt(curvature))
    if width.min() < _NARROWEST:
        raise _too_far_outside()

    # The steps of the mesh that overlap each segment.
    first = np.maximum(np.searchsorted(_MESH, (low - centre) / width, "right") - 1, 0)
    stop = np.minimum(np.searchsorted(_MESH, (high - centre) / width), len(_MESH) - 1)
    step = ranges(first, stop - first)  # (panels,)
    segment = np.repeat(np.arange(len(owner)), stop - first)  # (panels,)
    edges = centre[segment] + width[segment] * _MESH[[step, step + 1]]  # (2, panels)
    left, right = np.clip(edges, low[segment], high[segment])
    return owner[segment], left, right


def _segments_that_matter(prior: GridPrior, likelihood: BetaPosterior) -> tuple[Ints, Floats, Floats, Floats]:
    """For each posterior, the straight segments of the prior that may hold some of its mass.

    Returns each one's owner, its two ends, and the point in it where the likelihood is highest, in log odds.
    """
    tallest = np.maximum(prior.weights[:-1], prior.weights[1:])
    has_weight = tallest > 0
    kinks = kinks_of(prior)
    low = kinks[:-1][has_weight]
    high = kinks[1:][has_weight]
    likeliest = np.clip(np.log(likelihood.a / likelihood.b)[:, None], low, high)  # (posteriors, segments)
    bound = likelihood.log_density_of_log_odds(likeliest) + np.log(tallest[has_weight])
    owner, segment = np.nonzero(bound > bound.max(axis=1, keepdims=True) - _NEGLIGIBLE_DROP)
    return owner, low[segment], high[segment], likeliest[owner, segment]


def _padded_rows(values: Floats, first: Ints, last: Ints) -> Floats:
    """A row for each run of `values` from `first` to `last`, padded with its last value."""
    places = first[:, None] + np.arange((last - first).max() + 1)
    return values[np.minimum(places, last[:, None])]


def _too_far_outside() -> TallyflowError:
    return TallyflowError(
        "A group's data lie so far outside the grid prior that its posterior cannot be computed. "
        "Give the prior some weight at the rates that the data show."
    )
