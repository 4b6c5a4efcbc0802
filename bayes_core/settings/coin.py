"""The settings of a coin."""

import math
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, field_validator, model_validator

from .base import ModelSettings, Texts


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
    grid: Annotated[int, Field(ge=3, le=2_000_000)] | None = None
    """Also show and store Bayes' theorem at this many rates from 0 to 1."""
    level: Annotated[float, Field(gt=0, lt=1)] = 0.95
    """The probability inside each interval."""
    case_sensitive: bool = False
    """Keep values apart that differ only in letter case."""

    @field_validator("success", mode="before")
    @classmethod
    def _as_typed(cls, value: Any) -> Any:
        return str(value) if isinstance(value, int | float) else value

    @field_validator("prior")
    @classmethod
    def _known_prior(cls, prior: str) -> str:
        family, _, detail = prior.partition(":")
        if family == "beta":
            shape = [_number(part) for part in detail.split(",")]
            if len(shape) != 2 or not all(0 < value < math.inf for value in shape):
                raise ValueError(f"a Beta prior is beta:A,B with A and B above 0, not {prior!r}.")
        elif prior not in ("uniform", "jeffreys", "empirical") and not (
            family in ("flips", "grid") and detail
        ):
            raise ValueError(
                f"must be uniform, jeffreys, beta:A,B, flips:FILE, grid:FILE or empirical, not {prior!r}."
            )
        return prior

    @model_validator(mode="after")
    def _outcomes_or_counts(self) -> Self:
        given = tuple(column is not None for column in (self.outcome, self.successes, self.trials))
        if given not in ((True, False, False), (False, True, True)):
            raise ValueError("A coin needs either --outcome, or both --successes and --trials.")
        if self.success is not None and self.outcome is None:
            raise ValueError("--success names a value of the --outcome column. For counts, use --successes.")
        return self


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
