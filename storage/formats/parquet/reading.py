"""Reading a Parquet file in blocks, however large its row groups are."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ....configs.reading import ReadOptions
from ...sources.errors import SourceError
from ...sources.file_source import FileSource
from ...sources.locations import is_remote, open_exactly
from ..damage import raise_unless_damage
from ..protocols import FormatReader, StoredRows

BLOCK_ROWS = 1 << 18
_PEEK_ROWS = 4096
_FEWEST_BLOCK_ROWS = 16
_FEW_ROWS = 5_000  # in a file for which threads cost more than they save

_BLOCK_BYTES = 1 << 25
_CELL_BYTES = 8  # in memory, however well it is packed in the file
# Each column of a block has a fixed cost, so a wide file is worth larger blocks.
_MANY_COLUMNS = 200
_WIDE_BLOCK_BYTES = 3 * _BLOCK_BYTES

_DICTIONARY_BYTES = 1 << 20  # where most writers give a dictionary up
_CODE_BYTES = 3  # enough for an index into a dictionary of that size
_PAGE_BUFFER_BYTES = 1 << 16
_LONGEST_REASON = 200  # characters of Arrow's own message


class ParquetReader(FormatReader):
    has_typed_cells = True

    def __init__(self, source: FileSource, wanted: Collection[str], options: ReadOptions) -> None:
        self._path = source.path
        with self._opened() as file:
            self._metadata = file.metadata
            self.schema = file.schema_arrow.remove_metadata()
        self._row_groups = list(range(self._metadata.num_row_groups))  # those to read

    @property
    def estimated_rows(self) -> int:
        return self._metadata.num_rows

    def batches(self, names: Sequence[str], coded: Collection[str], is_peek: bool) -> Iterator[StoredRows]:
        use_threads = self._metadata.num_rows > _FEW_ROWS
        as_dictionaries = [name for name in names if name in coded and name in self._dictionary_columns]
        rows = min(self._rows_that_fit(len(names)), _PEEK_ROWS if is_peek else BLOCK_ROWS)
        with self._opened(metadata=self._metadata, read_dictionary=as_dictionaries) as file:
            for groups in self._runs_of_row_groups(rows):
                if len(groups) == 1:
                    batches = file.iter_batches(rows, groups, names, use_threads=use_threads)
                else:  # a batch of dictionaries never spans two row groups, so they are joined here
                    batches = file.read_row_groups(groups, names, use_threads).combine_chunks().to_batches()
                for batch in batches:
                    yield StoredRows(batch.select(names))

    def parts(self, most_rows: int) -> list[tuple[int, FormatReader]]:
        parts: list[tuple[int, FormatReader]] = []
        first_row = 0
        for groups in self._runs_of_row_groups(most_rows):
            part = copy(self)
            part._row_groups = groups
            parts.append((first_row, part))
            first_row += sum(self._metadata.row_group(group).num_rows for group in groups)
        return parts or [(0, self)]

    @cached_property
    def _dictionary_columns(self) -> set[str]:
        """The text columns stored as small dictionaries. Arrow is very slow to read others as dictionaries."""
        if not self._row_groups:
            return set()
        group = self._metadata.row_group(self._row_groups[0])
        chunks = map(group.column, range(group.num_columns))
        texts = {field.name for field in self.schema if _is_text(field.type)}
        return texts & {chunk.path_in_schema for chunk in chunks if _is_small_dictionary(chunk)}

    def _rows_that_fit(self, columns: int) -> int:
        """In a block of so many of the file's columns."""
        metadata = self._metadata
        stored_bytes = sum(
            metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups)
        )
        whole_row_bytes = stored_bytes // max(metadata.num_rows, 1)
        row_bytes = max(whole_row_bytes * columns // len(self.schema), _CELL_BYTES * columns, 1)
        block_bytes = _WIDE_BLOCK_BYTES if columns > _MANY_COLUMNS else _BLOCK_BYTES
        return max(block_bytes // row_bytes, _FEWEST_BLOCK_ROWS)

    def _runs_of_row_groups(self, most_rows: int) -> Iterator[list[int]]:
        """As many together as stay within `most_rows`, and at least one."""
        run = []
        run_rows = 0
        for group in self._row_groups:
            group_rows = self._metadata.row_group(group).num_rows
            if run and run_rows + group_rows > most_rows:
                yield run
                run = []
                run_rows = 0
            run.append(group)
            run_rows += group_rows
        if run:
            yield run

    @contextmanager
    def _opened(self, **options: Any) -> Iterator[pyarrow.parquet.ParquetFile]:
        if is_remote(self._path):
            stream = open_exactly(self._path)
            options |= {"pre_buffer": True}  # in few requests
        else:
            stream = pa.OSFile(os.fsencode(self._path))
            # Page by page, so that no row group is too large.
            options |= {"pre_buffer": False, "buffer_size": _PAGE_BUFFER_BYTES}
        try:
            with (
                stream,
                pyarrow.parquet.ParquetFile(stream, page_checksum_verification=True, **options) as file,
            ):
                yield file
        except (pa.ArrowException, OSError) as error:
            raise_unless_damage(error, stream)
            reason = str(error).splitlines()[0][:_LONGEST_REASON]
            raise SourceError(self._path, f"it is cut off, damaged or not Parquet ({reason})") from None


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def _is_small_dictionary(chunk: Any) -> bool:
    """A column chunk that outgrew its dictionary goes on in plain text, and is larger than this."""
    largest = _DICTIONARY_BYTES + _CODE_BYTES * chunk.num_values
    return chunk.has_dictionary_page and chunk.total_uncompressed_size < largest
