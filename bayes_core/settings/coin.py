"""The settings of a coin, and their rules. The functions of `bayes_core.coin` check their arguments by these."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, field_validator, model_validator

from ..errors import TallyflowError
from ..messages import Setting
from .base import ModelSettings, Texts

MIN_GRID_POINTS = 3  # both ends, and a rate between them
MAX_GRID_ROWS = 2_000_000  # groups x points: each is a row in the database


@dataclass(frozen=True)
class StatedPrior:
    """What a prior string, such as `beta:2,3` or `grid:shape.csv`, says."""

    family: Literal["uniform", "jeffreys", "beta", "flips", "grid", "empirical"]
    file: str | None = None  # of `flips` and `grid`
    shape: tuple[float, float] | None = None  # A and B, of `beta`


def parse_prior(text: str) -> StatedPrior:
    """An error's message is written to follow the name of the setting.

    >>> parse_prior("beta:2,3")
    StatedPrior(family='beta', file=None, shape=(2.0, 3.0))
    """
    if text in ("uniform", "jeffreys", "empirical"):
        return StatedPrior(text)
    family, _, detail = text.partition(":")
    if family in ("flips", "grid") and detail:
        return StatedPrior(family, file=detail)
    if family != "beta":
        raise TallyflowError(
            f"must be uniform, jeffreys, beta:A,B, flips:FILE, grid:FILE or empirical, not {text!r}."
        )
    a, _, b = detail.partition(",")
    if not (_is_positive_number(a) and _is_positive_number(b)):
        raise TallyflowError(f"a Beta prior is beta:A,B with A and B above 0, not {text!r}.")
    return StatedPrior("beta", shape=(float(a), float(b)))


def require_level(level: float) -> float:
    if not 0 < level < 1:
        raise TallyflowError(f"A level is above 0 and below 1, such as 0.95, not {level:g}.")
    return level


def require_grid_size(points: int, groups: int = 1) -> int:
    if points < MIN_GRID_POINTS:
        raise TallyflowError(f"A grid needs at least {MIN_GRID_POINTS} points, not {points}.")
    if groups * points > MAX_GRID_ROWS:
        size = f"{points:,} points" if groups == 1 else f"{groups:,} groups x {points:,} points"
        raise TallyflowError(
            f"{size} is past the limit of {MAX_GRID_ROWS:,} rows. "
            "Use a smaller grid, or none: means and intervals do not need it."
        )
    return points


def require_outcomes_or_counts(
    outcome: str | None, success: str | None, successes: str | None, trials: str | None
) -> None:
    """A coin reads one column of outcomes, or else two columns of counts."""
    reads_outcomes = outcome is not None and successes is None and trials is None
    reads_counts = outcome is None and successes is not None and trials is not None
    if not (reads_outcomes or reads_counts):
        raise TallyflowError(
            "A coin needs either ",
            Setting("outcome"),
            ", or both ",
            Setting("successes"),
            " and ",
            Setting("trials"),
            ".",
        )
    if success is None:
        return
    if reads_counts:
        raise TallyflowError(
            Setting("success"),
            " names a value of the ",
            Setting("outcome"),
            " column. For counts, use ",
            Setting("successes"),
            ".",
        )
    if not success.strip():
        raise TallyflowError(Setting("success"), " names the outcome that counts, and cannot be blank.")


Level = Annotated[float, AfterValidator(require_level)]


class CoinSettings(ModelSettings):
    model_kind: ClassVar[str] = "coin"

    outcome: str | None = None
    """A yes/no column, with one trial a row."""
    success: str | None = None
    """The outcome that counts as yes, unless it is 1, true, yes or heads."""
    successes: str | None = None
    """A column of counts of successes, with `trials`."""
    trials: str | None = None
    """A column of counts of trials, with `successes`."""
    by: Texts = ()
    """A column whose values each get a rate of their own. Repeats."""
    prior: str = "uniform"
    """uniform, jeffreys, beta:A,B, flips:FILE, grid:FILE or empirical."""
    grid: Annotated[int, AfterValidator(require_grid_size)] | None = None
    """Also show and store Bayes' theorem at this many rates from 0 to 1."""
    level: Level = 0.95
    """The probability inside each interval."""
    case_sensitive: bool = False
    """Keep values apart that differ only in letter case."""

    @property
    def stated_prior(self) -> StatedPrior:
        return parse_prior(self.prior)

    @field_validator("success", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value

    @field_validator("prior")
    @classmethod
    def _known_prior(cls, prior: str) -> str:
        parse_prior(prior)
        return prior

    @model_validator(mode="after")
    def _outcomes_or_counts(self) -> Self:
        require_outcomes_or_counts(self.outcome, self.success, self.successes, self.trials)
        return self


def _is_positive_number(text: str) -> bool:
    try:
        return 0 < float(text) < math.inf
    except ValueError:
        return False
