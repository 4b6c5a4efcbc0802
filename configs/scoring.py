"""What goes into a scored file."""

from typing import Annotated

from pydantic import Field

from ..bayes_core.settings.base import Settings, Texts

Probability = Annotated[float, Field(ge=0, le=1)]


class Decision(Settings):
    positive: str | None = None
    """The class that the threshold applies to."""
    threshold: Probability | None = None
    """Predict the positive class from this probability up, and otherwise the likeliest other class."""


class ScoreSettings(Decision):
    keep: Texts = ()
    """Pass this input column through, and no other. Repeats."""
    prefix: str = ""
    """Put this before the name of each added column."""
    explain: Annotated[int, Field(ge=0, le=1000)] = 0
    """Add this many of the strongest reasons for each row's prediction."""
    top: Annotated[int, Field(ge=1)] | None = None
    """Write only this many of the likeliest classes, not a column for each."""
    min_confidence: Probability | None = None
    """Leave the prediction empty where its probability is below this."""
    raw_formulas: bool = False
    """In CSV output, leave text as it is even where a spreadsheet would run it as a formula."""
