"""Mistakes that a user can put right, as opposed to faults of ours."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class TallyflowError(ValueError):
    """Says what was wrong, where, and what to do about it."""


class CellError(TallyflowError):
    """A bad cell. `row` counts data rows from 0; whoever knows the file puts it in the message."""

    def __init__(self, column: str, row: int, problem: str) -> None:
        super().__init__(column, row, problem)
        self.column, self.row, self.problem = column, row, problem

    def __str__(self) -> str:
        return f"row {self.row + 1:,}, column {self.column!r}: {self.problem}"


class NotANumberError(CellError):
    """A word in a number column."""


class TooManyValuesError(TallyflowError):
    """A column has more distinct values than a tally may hold."""

    def __init__(self, message: str, column: str = "") -> None:
        super().__init__(message)
        self.column = column


def quoted(values: Iterable[str], most: int = 8) -> str:
    """The first few values, short enough for a message."""
    values = list(values)
    shown = ", ".join(repr(value if len(value) <= 40 else value[:37] + "...") for value in values[:most])
    return shown + (f" and {len(values) - most:,} more" if len(values) > most else "")


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known name, or else the known names."""
    by_fold = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wanted.casefold(), by_fold, n=1):
        return f"Did you mean {by_fold[nearest[0]]!r}?"
    return f"Choose from {quoted(by_fold.values(), 12)}." if by_fold else "There are none yet."


def printable(text: str) -> str:
    """With control codes, and the marks that reorder text, spelled out."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
