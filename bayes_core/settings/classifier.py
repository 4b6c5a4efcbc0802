"""The settings of a classifier."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from ..errors import TallyflowError
from ..messages import Choice, Setting
from .base import ModelSettings, Texts

Method = Literal["auto", "plain"]
Smoothing = Literal["laplace", "zero-only"]


class ClassifierSettings(ModelSettings):
    model_kind: ClassVar[str] = "classifier"

    target: str
    """The column to predict."""
    method: Method = "auto"
    """`auto` gives probabilities that can be trusted; `plain` is the textbook model."""
    smoothing: Smoothing = "laplace"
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

    @property
    def required(self) -> list[str]:
        """The columns that no training file may lack."""
        return [self.target] if self.count_column is None else [self.target, self.count_column]

    @property
    def class_shares(self) -> dict[str, float]:
        return dict(map(_class_and_share, self.class_prior))

    @model_validator(mode="before")
    @classmethod
    def _smoothing_selects_plain(cls, given: Any) -> Any:
        if isinstance(given, dict) and "method" not in given and given.keys() & {"smoothing", "alpha"}:
            return {**given, "method": "plain"}
        return given

    @model_validator(mode="after")
    def _smoothing_needs_plain(self) -> Self:
        if self.method == "auto" and (self.smoothing, self.alpha) != ("laplace", 1.0):
            raise TallyflowError(
                *("`auto` chooses its own smoothing: ", Setting("smoothing"), " and ", Setting("alpha")),
                *(" need ", Choice("method", "plain"), "."),
            )
        return self

    @field_validator("class_prior", mode="before")
    @classmethod
    def _mapping_as_entries(cls, stated: Any) -> Any:
        if not isinstance(stated, Mapping):
            return stated
        return [f"{label}={share}" for label, share in stated.items()]

    @field_validator("class_prior")
    @classmethod
    def _shares_are_probabilities(cls, stated: tuple[str, ...]) -> tuple[str, ...]:
        for entry in stated:
            _class_and_share(entry)
        return stated


def _class_and_share(entry: str) -> tuple[str, float]:
    label, has_share, share = entry.rpartition("=")
    if not has_share:
        raise ValueError(f"must be CLASS=SHARE, with a share between 0 and 1, not {entry!r}.")
    with suppress(ValueError):
        if 0 < float(share) < 1:
            return label, float(share)
    raise ValueError(f"the class {label!r} needs a share between 0 and 1, not {share!r}.")
