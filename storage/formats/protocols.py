"""What a format's reader and writer must do. One that inherits from these gets the defaults."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, TypeVar

import pyarrow as pa

Encoded = TypeVar("Encoded")


class StoredRows(NamedTuple):
    """Some consecutive rows, with their cells as the source has them."""

    cells: pa.RecordBatch
    empty_rows: int = 0  # that were left out from among them


class FormatReader(Protocol):
    """One source's rows. It is sent to other processes, so it holds nothing open between passes.

    A file format's reader is made as `Reader(source, wanted, options)`, from a `FileSource`, the names of some
    columns that help to find the header, and `ReadOptions`. A fault in the content raises `SourceError`.
    """

    has_typed_cells: ClassVar[bool]  # or else every cell is text, whatever it stands for
    schema: pa.Schema

    @abstractmethod
    def batches(self, names: Sequence[str], coded: Collection[str], is_peek: bool) -> Iterator[StoredRows]:
        """The columns `names` of all rows, in order and in bounded memory.

        Those in `coded` have few distinct values, and may come dictionary-encoded. A peek wants only a few rows.
        """

    @property
    def estimated_rows(self) -> int | None:
        return None

    @property
    def title_lines(self) -> int:
        """How many were skipped above the header."""
        return 0

    @property
    def header_place(self) -> str:
        """Where a message says that the names of the columns are."""
        return ""

    @property
    def has_decimal_commas(self) -> bool:
        return False

    def as_values(self, name: str, cells: pa.Array) -> pa.Array:
        """A column without the format's own notation, such as separators between thousands."""
        return cells

    def place_of(self, row: int) -> str:
        """Where a message says that a data row is. `row` counts from 0."""
        return f"row {row + 1:,}"

    def parts(self, most_rows: int) -> list[tuple[int, "FormatReader"]]:
        """Readers of consecutive parts that can be read apart, each after the number of rows before it."""
        return [(0, self)]


class FormatWriter(Protocol[Encoded]):
    """Takes blocks of rows. Text in them may be dictionary-encoded, though the schema says plain text.

    A file format's writer is made as `Writer(path, extension, schema, raw_formulas)`. The path is a draft's, and
    the `Extension` is that of the final name.
    """

    has_typed_cells: ClassVar[bool]  # or else every cell becomes text
    neutralised: int = 0  # the cells so far that a spreadsheet would have run as formulas

    @abstractmethod
    def encode(self, cells: pa.RecordBatch) -> Encoded:
        """The work that needs no order. It runs on many threads at once."""

    @abstractmethod
    def write(self, encoded: Encoded) -> None:
        """Called for each block in turn."""

    @abstractmethod
    def close(self) -> None:
        """Called once, also after an error or with no blocks written."""


# Called with the schema, and whether to leave formulas as they are. It can be sent to another process.
WriterOpener = Callable[[pa.Schema, bool], FormatWriter[Any]]
