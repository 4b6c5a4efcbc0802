"""The rule that settings give a column one role at most."""

from collections.abc import Iterable

from ..cells.values import fold
from ..errors import TallyflowError


def require_one_role_each(names: Iterable[str]) -> None:
    """`names` has a column's name for each role given. Names that differ only in letter case are one column."""
    seen = set()
    for name in names:
        if fold(name) in seen:
            raise TallyflowError(f"Column {name!r} is given two roles. Name it once.")
        seen.add(fold(name))
