"""Today's objects from the fields of earlier versions of their records."""

from typing import Any

from ...bayes_core.cells.profile import Profile
from ...bayes_core.columns.kind import ColumnTally
from ...bayes_core.columns.number_tally import NumberTally
from ...bayes_core.columns.spelling_tally import SpellingTally
from ...bayes_core.kernels.arrays import Floats, Ints
from ...bayes_core.tally.tally import Tally
from ...bayes_core.terms.axes import Axis, CategoryAxis, NumberAxis


def tally_1(
    values: dict[str, SpellingTally],
    words: dict[str, SpellingTally],
    numbers: dict[str, NumberTally],
    profiles: dict[str, Profile],
    **unchanged: Any,
) -> Tally:
    """It had one dict for each kind of column."""
    counts = values | words | numbers
    columns = {name: ColumnTally(counts.get(name), profiles.get(name)) for name in counts | profiles}
    return Tally(columns=columns, **unchanged)


def axis_1(column: str, size: int, edges: Floats | None, groups: Ints | None) -> Axis:
    """It stood for both kinds of axis."""
    return CategoryAxis(column, size, groups) if edges is None else NumberAxis(column, size, edges)


def profile_1(**unchanged: Any) -> Profile:
    """It kept nothing of the words in a phrase."""
    return Profile(outer_words=None, **unchanged)
