"""The settings of a classifier and of a coin."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from .base import Settings, Texts


class ClassifierSettings(Settings):
    model_kind: ClassVar[str] = "classifier"

    target: str
    """The column to predict."""
    method: Literal["auto", "plain"] = "auto"
    """`auto` gives probabilities that can be trusted; `plain` is the textbook model."""
    smoothing: Literal["laplace", "zero-only"] = "laplace"
    """How `plain` treats rare values. Stating it selects `plain`."""
    alpha: Annotated[float, Field(gt=0)] = 1.0
    """What Laplace smoothing adds to each count, above 0. Stating it selects `plain`."""
    ignore: Texts = ()
    """A column to leave out. Repeats."""
    category: Texts = ()
    """A column whose values are labels. Repeats."""
    number: Texts = ()
    """A column of measurements. Repeats."""
    text: Texts = ()
    """A column of free text. Repeats."""
    identifier: Texts = ()
    """A column that tells whom a row is about: left out, and never split by a holdout. Repeats."""
    count_column: str | None = None
    """A column with the number of observations that each row stands for."""
    class_prior: Texts = ()
    """CLASS=SHARE, where future rows will differ from the training rows in their mix. Repeats."""
    case_sensitive: bool = False
    """Keep values apart that differ only in letter case."""

    @model_validator(mode="before")
    @classmethod
    def _smoothing_selects_plain(cls, given: Any) -> Any:
        if isinstance(given, dict) and "method" not in given and given.keys() & {"smoothing", "alpha"}:
            return {**given, "method": "plain"}
        return given

    @model_validator(mode="after")
    def _smoothing_needs_plain(self) -> Self:
        if self.method == "auto" and (self.smoothing, self.alpha) != ("laplace", 1.0):
            raise ValueError(
                "`auto` chooses its own smoothing: `smoothing` and `alpha` need the method `plain`."
            )
        return self

    @field_validator("class_prior")
    @classmethod
    def _shares_are_probabilities(cls, stated: tuple[str, ...]) -> tuple[str, ...]:
        for entry in stated:
            if "=" not in entry or not 0 < _number(entry.rpartition("=")[2]) < 1:
                raise ValueError(f"must be CLASS=SHARE, with a share between 0 and 1, not {entry!r}.")
        return stated

    @property
    def class_shares(self) -> dict[str, float]:
        return {
            label: float(share) for label, _, share in (entry.rpartition("=") for entry in self.class_prior)
        }


class CoinSettings(Settings):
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


ModelSettings = ClassifierSettings | CoinSettings


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
