"""What is believed about a rate before the data."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TallyflowError
from ..kernels.arrays import Floats
from ..limits import MAX_COUNT
from ..settings.coin import StatedPrior

MIN_PARAMETER = 1e-12  # a smaller one has a longer tail than the quadrature reaches
MAX_PARAMETER = 2 * MAX_COUNT  # with room for the most earlier flips, plus one
MAX_PRIOR_POINTS = 100_001  # steps of 0.00001 from 0 to 1

_BETA_NAMES = {(1.0, 1.0): "uniform", (0.5, 0.5): "Jeffreys"}
_AREA_TOLERANCE = (
    1e-12  # weights this near an area of 1 are kept, so a stored prior is read back to the last bit
)
_LEAST_CAP = 2  # on an empirical prior's strength: that of the uniform prior


@dataclass(frozen=True, eq=False)
class BetaPrior:
    """A Beta distribution: a density proportional to p^(a - 1) (1 - p)^(b - 1).

    `UNIFORM` is Beta(1, 1), and `JEFFREYS` is Beta(1/2, 1/2).

    Parameters
    ----------
    a, b
        Both above 0. They act as successes and failures already seen: the mean is a / (a + b), and a + b is the
        prior's strength in trials.
    origin
        Where they came from, in words, for `description`.

    Examples
    --------
    >>> from tallyflow import BetaPrior, coin_from_counts
    >>> coin_from_counts(8, 10, prior=BetaPrior(20, 20)).mean
    array([0.56])
    """

    a: float
    b: float
    origin: str = ""

    def __post_init__(self) -> None:
        if not all(MIN_PARAMETER <= parameter <= MAX_PARAMETER for parameter in (self.a, self.b)):
            raise TallyflowError(
                f"Beta({self.a:g}, {self.b:g}) is not a usable prior. "
                "Both numbers must be above 0: from 10^-12 to 10^15."
            )

    @property
    def description(self) -> str:
        """The prior in words.

        Examples
        --------
        >>> BetaPrior(1, 1).description
        'uniform, Beta(1, 1)'
        """
        formula = f"Beta({self.a:.6g}, {self.b:.6g})"
        if self.origin:
            return f"{formula}, {self.origin}"
        name = _BETA_NAMES.get((self.a, self.b))
        return f"{name}, {formula}" if name else formula


@dataclass(frozen=True, eq=False)
class GridPrior:
    """A density of any shape: straight lines between given heights, and 0 outside them.

    Parameters
    ----------
    points
        Two or more distinct rates from 0 to 1, in any order and at any spacing. They are kept sorted.
    weights
        The height at each point, on any scale. They are kept scaled to an area of 1.

    Examples
    --------
    No data move a rate to where its prior is 0.

    >>> from tallyflow import GridPrior, coin_from_counts
    >>> triangle = GridPrior(points=[0.2, 0.4, 0.6], weights=[0, 1, 0])
    >>> coin_from_counts([0, 1000], [0, 1000], prior=triangle).mean.round(2)
    array([0.4, 0.6])
    """

    points: Floats
    weights: Floats

    def __post_init__(self) -> None:
        points = np.asarray(self.points, np.float64)
        weights = np.asarray(self.weights, np.float64)
        _check_grid(points, weights)
        order = np.argsort(points)
        points, weights = points[order], weights[order]
        relative = weights / weights.max()  # first, so that huge weights cannot overflow their area
        relative_area = np.trapezoid(relative, points)
        is_scaled = abs(relative_area * weights.max() - 1) < _AREA_TOLERANCE
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "weights", weights if is_scaled else relative / relative_area)

    @property
    def description(self) -> str:
        """The prior in words.

        Examples
        --------
        >>> GridPrior([0, 1], [0, 1]).description
        'a shape drawn through 2 points from 0 to 1'
        """
        points = self.points
        return f"a shape drawn through {len(points):,} points from {points[0]:g} to {points[-1]:g}"

    def density(self, rates: Floats) -> Floats:
        """The prior's density.

        Parameters
        ----------
        rates
            Where to evaluate it, in an array of any shape.

        Examples
        --------
        >>> GridPrior([0, 0.5], [1, 1]).density([0.25, 0.75])
        array([2., 0.])
        """
        return np.interp(rates, self.points, self.weights, left=0, right=0)


Prior = BetaPrior | GridPrior
UNIFORM = BetaPrior(1.0, 1.0)
JEFFREYS = BetaPrior(0.5, 0.5)


def prior_named(stated: StatedPrior) -> Prior | Literal["empirical"]:
    """The prior of a family that needs no file. An empirical one stays a word until there are counts."""
    match stated.family:
        case "uniform":
            return UNIFORM
        case "jeffreys":
            return JEFFREYS
        case "beta":
            assert stated.shape is not None
            return BetaPrior(*stated.shape)
        case "empirical":
            return "empirical"
        case "flips":
            raise _reads_no_file(stated, "flips_prior(successes, trials)")
        case "grid":
            raise _reads_no_file(stated, "GridPrior(points, weights)")


def _reads_no_file(stated: StatedPrior, instead: str) -> TallyflowError:
    return TallyflowError(
        f"A {stated.family} prior would be read from {stated.file!r}, but this function reads no files. "
        f"Give {instead} as the prior."
    )


def flips_prior(successes: int, trials: int) -> BetaPrior:
    """The likelihood of earlier flips, as a prior.

    Parameters
    ----------
    successes, trials
        The earlier counts.

    Returns
    -------
    BetaPrior
        Beta(1 + successes, 1 + failures).

    Examples
    --------
    >>> flips_prior(50, 100).description
    'Beta(51, 51), from 50 successes in 100 earlier trials'
    """
    if not 0 <= successes <= trials:
        raise TallyflowError(f"{successes:,} successes in {trials:,} earlier trials is impossible.")
    origin = f"from {successes:,} successes in {trials:,} earlier trials"
    return BetaPrior(float(successes + 1), float(trials - successes + 1), origin)


def empirical_prior(successes: ArrayLike, trials: ArrayLike) -> BetaPrior:
    """The Beta under which the groups' counts are likeliest, with its strength a + b capped.

    Where groups barely differ the likeliest strength is infinite, and every interval would shrink to a point.
    So no group may borrow more than half the trials that lie outside the largest group.

    Parameters
    ----------
    successes, trials
        The counts of each group. At least two groups must have trials.

    Returns
    -------
    BetaPrior

    Examples
    --------
    >>> prior = empirical_prior([2, 10, 25, 5], [50, 50, 50, 50])
    >>> round(prior.a, 1), round(prior.b, 1)
    (1.2, 4.6)
    """
    from .beta_binomial import likeliest_beta  # it needs scipy.optimize, which is slow to import

    successes = np.asarray(successes, np.float64)
    trials = np.asarray(trials, np.float64)
    groups = np.count_nonzero(trials)
    if groups < 2:
        raise TallyflowError("An empirical prior needs at least two groups with trials.")
    if trials.max() < 2:
        raise TallyflowError("An empirical prior cannot tell how groups differ when each has one trial.")
    if not successes.any() or (successes == trials).all():
        raise TallyflowError("An empirical prior needs at least one success and one failure.")
    outside_largest = trials.sum() - trials.max()
    cap = float(np.clip(outside_largest / 2, _LEAST_CAP, MAX_COUNT))
    mean, strength = likeliest_beta(successes, trials, cap)
    origin = f"fitted to {groups:,} groups"
    if strength == cap:
        origin += f", its strength capped at {cap:,.0f} trials"
    return BetaPrior(mean * strength, (1 - mean) * strength, origin)


def _check_grid(points: Floats, weights: Floats) -> None:
    if points.ndim != 1 or points.shape != weights.shape:
        raise TallyflowError("A grid prior needs one weight for each point.")
    if not 2 <= len(points) <= MAX_PRIOR_POINTS:
        raise TallyflowError(f"A grid prior needs 2 to {MAX_PRIOR_POINTS:,} points, not {len(points):,}.")
    outside = points[~((points >= 0) & (points <= 1))]  # NaN is outside too
    if len(outside):
        raise TallyflowError(f"A grid prior's points are rates from 0 to 1, and {outside[0]:g} is not.")
    bad = weights[~(np.isfinite(weights) & (weights >= 0))]
    if len(bad):
        raise TallyflowError(f"A grid prior's weights are finite numbers from 0 up, and {bad[0]:g} is not.")
    if not weights.any():
        raise TallyflowError("A grid prior needs at least one weight above 0.")
    ordered = np.sort(points)
    repeated = ordered[1:][np.diff(ordered) == 0]
    if len(repeated):
        raise TallyflowError(
            f"A grid prior lists the point {repeated[0]:g} twice. Give each point one weight."
        )
