"""What is believed about a rate before the data."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TallyflowError
from ..kernels.arrays import Floats
from ..limits import MAX_COUNT
from ..settings.coin import StatedPrior

MIN_PARAMETER = 1e-12
MAX_PRIOR_POINTS = 100_001


@dataclass(frozen=True, eq=False)
class BetaPrior:
    """A density proportional to p^(a - 1) (1 - p)^(b - 1)."""

    a: float
    b: float
    origin: str = ""  # where the parameters came from, in words

    def __post_init__(self) -> None:
        if not all(MIN_PARAMETER <= parameter <= 2 * MAX_COUNT for parameter in (self.a, self.b)):
            raise TallyflowError(
                f"Beta({self.a:g}, {self.b:g}) is not a usable prior. "
                "Both numbers must be above 0: from 10^-12 to 10^15."
            )

    @property
    def description(self) -> str:
        """
        >>> BetaPrior(1, 1).description
        'uniform, Beta(1, 1)'
        """
        formula = f"Beta({self.a:.6g}, {self.b:.6g})"
        if self.origin:
            return f"{formula}, {self.origin}"
        name = {(1.0, 1.0): "uniform", (0.5, 0.5): "Jeffreys"}.get((self.a, self.b))
        return f"{name}, {formula}" if name else formula


@dataclass(frozen=True, eq=False)
class GridPrior:
    """A density of any shape: straight lines between the heights `weights` at `points`, and 0 outside them.

    The points may come in any order and the weights on any scale. They are kept sorted, with an area of 1.
    """

    points: Floats
    weights: Floats

    def __post_init__(self) -> None:
        points, weights = np.asarray(self.points, np.float64), np.asarray(self.weights, np.float64)
        _check_grid(points, weights)
        order = np.argsort(points)
        points, weights = points[order], weights[order]
        scaled = weights / weights.max()
        area = np.trapezoid(scaled, points)
        is_scaled = abs(area * weights.max() - 1) < 1e-12  # so a stored prior is read back to the last bit
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "weights", weights if is_scaled else scaled / area)

    @property
    def description(self) -> str:
        points = self.points
        return f"a shape drawn through {len(points):,} points from {points[0]:g} to {points[-1]:g}"

    def density(self, rates: Floats) -> Floats:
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
    """
    from .beta_binomial import likeliest_beta  # it needs scipy.optimize, which is slow to import

    successes, trials = np.asarray(successes, np.float64), np.asarray(trials, np.float64)
    groups = np.count_nonzero(trials)
    if groups < 2:
        raise _no_empirical_prior("needs at least two groups with trials (see --by)")
    if trials.max() < 2:
        raise _no_empirical_prior("cannot tell how groups differ when each has one trial")
    if not successes.any() or (successes == trials).all():
        raise _no_empirical_prior("needs at least one success and one failure")
    cap = float(np.clip((trials.sum() - trials.max()) / 2, 2, MAX_COUNT))
    mean, strength = likeliest_beta(successes, trials, cap)
    origin = f"fitted to {groups:,} groups"
    if strength == cap:
        origin += f", its strength capped at {cap:,.0f} trials"
    return BetaPrior(mean * strength, (1 - mean) * strength, origin)


def _no_empirical_prior(reason: str) -> TallyflowError:
    return TallyflowError(f"An empirical prior {reason}. Use --prior uniform, jeffreys or beta:A,B.")


def _check_grid(points: Floats, weights: Floats) -> None:
    if points.ndim != 1 or points.shape != weights.shape:
        raise TallyflowError("A grid prior needs one weight for each point.")
    if not 2 <= len(points) <= MAX_PRIOR_POINTS:
        raise TallyflowError(f"A grid prior needs 2 to {MAX_PRIOR_POINTS:,} points, not {len(points):,}.")
    if len(outside := points[~((points >= 0) & (points <= 1))]):
        raise TallyflowError(f"A grid prior's points are rates from 0 to 1, and {outside[0]:g} is not.")
    if len(bad := weights[~(np.isfinite(weights) & (weights >= 0))]):
        raise TallyflowError(f"A grid prior's weights are finite numbers from 0 up, and {bad[0]:g} is not.")
    if not weights.any():
        raise TallyflowError("A grid prior needs at least one weight above 0.")
    ordered = np.sort(points)
    if len(repeated := ordered[1:][np.diff(ordered) == 0]):
        raise TallyflowError(
            f"A grid prior lists the point {repeated[0]:g} twice. Give each point one weight."
        )
