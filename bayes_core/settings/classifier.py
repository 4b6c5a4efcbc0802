"""The settings of a classifier."""

import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from .base import ModelSettings, Texts


class ClassifierSettings(ModelSettings):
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


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
