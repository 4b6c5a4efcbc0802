"""What terms and kinds of column need from an engine, to write themselves as SQL."""

from typing import Protocol

from ..kernels.arrays import Floats


class SqlWriter(Protocol):
    """Every method gives the text of an expression."""

    def code(self, column: str) -> str:
        """Reads the table's column as a code of the model's vocabulary for it."""
        ...

    def number(self, column: str) -> str:
        """Reads the table's column as a number, or NULL."""
        ...

    def encoded(self, column: str) -> str:
        """The column as its kind has read it."""
        ...

    def bin(self, column: str) -> tuple[str, Floats]:
        """A number's bin among the edges of all its tables, and those edges."""
        ...

    def exact(self, value: float) -> str:
        """A number that the engine reads back to the last bit."""
        ...

    def lookup(self, values: Floats, place: str) -> str:
        """`values[place]`"""
        ...
