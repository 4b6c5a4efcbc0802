"""Reading a Parquet file in blocks, however large its row groups are."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ...sources.errors import SourceError
from ...sources.locations import is_remote, open_exactly
from ..csv.parsing import Parsed

BLOCK_ROWS = 1 << 18
_FEW_ROWS = 5_000  # for which threads cost more than they save
_BLOCK_BYTES = 1 << 25
_DICTIONARY_BYTES = 1 << 20  # where most writers give a dictionary up


class ParquetFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            self._metadata = file.metadata
            self.schema = file.schema_arrow.remove_metadata()
        self.row_groups = list(range(self._metadata.num_row_groups))  # those to read

    def batches(
        self, names: Sequence[str], coded: Collection[str], is_peek: bool = False
    ) -> Iterator[Parsed]:
        is_large = self._metadata.num_rows > _FEW_ROWS
        texts = [name for name in names if name in coded and name in self._dictionary_columns]
        rows = min(self._block_rows(len(names)), 4096 if is_peek else BLOCK_ROWS)
        with self._opened(metadata=self._metadata, read_dictionary=texts) as file:
            for groups in self.runs_of_row_groups(rows):
                if len(groups) == 1:
                    batches = file.iter_batches(rows, groups, names, use_threads=is_large)
                else:  # a batch of dictionaries never spans two row groups
                    batches = file.read_row_groups(groups, names, is_large).combine_chunks().to_batches()
                for batch in batches:
                    yield Parsed(batch.select(names))

    def rows_in(self, groups: Iterable[int]) -> int:
        return sum(self._metadata.row_group(group).num_rows for group in groups)

    def estimated_rows(self, size: int) -> int | None:
        return self._metadata.num_rows

    def as_values(self, name: str, cells: pa.Array) -> pa.Array:
        return cells

    def place_of(self, row: int) -> str:
        return f"row {row + 1:,}"

    @cached_property
    def _dictionary_columns(self) -> set[str]:
        """The text columns stored as small dictionaries. Arrow is very slow to read others as dictionaries."""
        if not self.row_groups:
            return set()
        group = self._metadata.row_group(self.row_groups[0])
        texts = {field.name for field in self.schema if _is_text(field.type)}
        chunks = map(group.column, range(group.num_columns))
        return texts & {
            chunk.path_in_schema
            for chunk in chunks
            if chunk.has_dictionary_page
            and chunk.total_uncompressed_size < _DICTIONARY_BYTES + 3 * chunk.num_values
        }

    def _block_rows(self, columns: int) -> int:
        stored = sum(
            self._metadata.row_group(i).total_byte_size for i in range(self._metadata.num_row_groups)
        )
        row_bytes = max(
            8 * columns, stored // max(self._metadata.num_rows, 1) * columns // len(self.schema), 1
        )
        # Each column of a block has a fixed cost, so a wide file is worth larger blocks.
        return max(_BLOCK_BYTES * (3 if columns > 200 else 1) // row_bytes, 16)

    def runs_of_row_groups(self, rows: int) -> Iterator[list[int]]:
        """As many together as stay within `rows`."""
        run, run_rows = [], 0
        for group in self.row_groups:
            group_rows = self._metadata.row_group(group).num_rows
            if run and run_rows + group_rows > rows:
                yield run
                run, run_rows = [], 0
            run.append(group)
            run_rows += group_rows
        if run:
            yield run

    @contextmanager
    def _opened(self, **options: Any) -> Iterator[pyarrow.parquet.ParquetFile]:
        # From a disk, read page by page, so that no row group is too large. Over a network, in few requests.
        options |= (
            {"pre_buffer": True} if is_remote(self.path) else {"pre_buffer": False, "buffer_size": 1 << 16}
        )
        try:
            with (
                open_exactly(self.path)
                if is_remote(self.path)
                else pa.OSFile(os.fsencode(self.path)) as source,
                pyarrow.parquet.ParquetFile(source, page_checksum_verification=True, **options) as file,
            ):
                yield file
        except (pa.ArrowException, OSError) as error:
            if getattr(error, "errno", None):  # the disk's fault, not the file's
                raise
            reason = str(error).splitlines()[0][:200]
            raise SourceError(self.path, f"it is cut off, damaged or not Parquet ({reason})") from None


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)
