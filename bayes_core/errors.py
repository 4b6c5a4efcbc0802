"""Mistakes that a user can put right, as opposed to faults of ours.

Each error passes its own arguments on as `args`, so that it can be pickled between processes.
"""

from .messages import Message, MessagePart


class TallyflowError(ValueError):
    """A user's mistake. It says what was wrong, where, and what to do about it.

    Parameters
    ----------
    *parts
        The text of the message, and the settings that it names.

    Examples
    --------
    >>> from tallyflow import TallyflowError, coin_from_counts
    >>> try:
    ...     coin_from_counts({"A": (4, 10)}).index_of("B")
    ... except TallyflowError as error:
    ...     print(error)
    There is no group 'B'. Choose from 'A'.
    """

    def __init__(self, *parts: MessagePart) -> None:
        super().__init__(*parts)

    @property
    def message(self) -> Message:
        return Message(*self.args)

    def __str__(self) -> str:
        return str(self.message)


class CellError(TallyflowError):
    """A bad cell. `row` counts data rows from 0; whoever knows the file puts it in the message."""

    def __init__(self, column: str, row: int, *problem: MessagePart) -> None:
        self.args = (column, row, *problem)
        self.column = column
        self.row = row
        self.problem = Message(*problem)

    @property
    def message(self) -> Message:
        return Message(f"row {self.row + 1:,}, column {self.column!r}: ", self.problem)


class NotANumberError(CellError):
    """A word in a number column."""


class TooManyValuesError(TallyflowError):
    """A column has more distinct values than a tally may hold."""

    def __init__(self, *parts: MessagePart, column: str = "") -> None:
        super().__init__(*parts)
        self.column = column
