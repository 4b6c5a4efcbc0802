"""Reading a Parquet file in blocks, however large its row groups are."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from .csv_rows import Parsed
from .sources import FileError

BLOCK_ROWS = 1 << 17
_BLOCK_BYTES = 1 << 25


class ParquetFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._naming_the_file(), pyarrow.parquet.ParquetFile(path) as file:
            self._metadata = file.metadata
            self.schema = file.schema_arrow.remove_metadata()

    def batches(
        self, names: Sequence[str], coded: Collection[str], is_peek: bool = False
    ) -> Iterator[Parsed]:
        texts = [name for name in names if name in coded and _is_text(self.schema.field(name).type)]
        with (
            self._naming_the_file(),
            pyarrow.parquet.ParquetFile(
                self.path,
                metadata=self._metadata,
                read_dictionary=texts,
                buffer_size=1 << 16,  # read page by page, not a column of a row group at once
                pre_buffer=False,
                page_checksum_verification=True,
            ) as file,
        ):
            rows = min(self._block_rows(len(names)), 4096 if is_peek else BLOCK_ROWS)
            for groups in self._runs_of_row_groups(rows):
                batches = file.iter_batches(rows, groups, names, use_threads=self._metadata.num_rows > 10_000)
                if len(groups) > 1:  # a batch of dictionaries never spans two row groups
                    batches = file.read_row_groups(groups, names).select(names).combine_chunks().to_batches()
                for batch in batches:
                    batch.validate(full=is_peek)
                    yield Parsed(batch.select(names))

    def as_values(self, name: str, cells: pa.Array) -> pa.Array:
        return cells

    def place_of(self, row: int) -> str:
        return f"row {row + 1:,}"

    def _block_rows(self, columns: int) -> int:
        stored = sum(
            self._metadata.row_group(i).total_byte_size for i in range(self._metadata.num_row_groups)
        )
        row_bytes = max(
            8 * columns, stored // max(self._metadata.num_rows, 1) * columns // len(self.schema), 1
        )
        return max(_BLOCK_BYTES // row_bytes, 16)

    def _runs_of_row_groups(self, rows: int) -> Iterator[list[int]]:
        """Small row groups are read together, up to a block."""
        run, run_rows = [], 0
        for group in range(self._metadata.num_row_groups):
            group_rows = self._metadata.row_group(group).num_rows
            if run and run_rows + group_rows > rows:
                yield run
                run, run_rows = [], 0
            run.append(group)
            run_rows += group_rows
        if run:
            yield run

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except (pa.ArrowException, OSError) as error:
            reason = str(error).splitlines()[0][:200]
            raise FileError(self.path, f"it is cut off, damaged or not Parquet ({reason})") from None


def _is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)
