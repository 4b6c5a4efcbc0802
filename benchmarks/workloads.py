"""Generated tables. Each is written once, and kept in the benchmark's folder."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv
import pyarrow.parquet

CARDINALITIES = (2, 3, 5, 8, 12, 20, 35, 60, 100, 250, 500, 1000)


def observations(
    rows: int,
    seed: int = 0,
    cardinalities: tuple[int, ...] = CARDINALITIES,
    numbers: int = 8,
    classes: int = 3,
) -> pa.Table:
    """String and number columns that each say a little about `label`."""
    rng, fixed = np.random.default_rng(seed), np.random.default_rng(12345)
    labels = rng.integers(classes, size=rows)
    columns = {}
    for place, size in enumerate(cardinalities):
        typical = (
            fixed.integers(size, size=classes)[labels] + rng.geometric(min(4 / size, 0.7), rows)
        ) % size
        codes = np.where(rng.random(rows) < 0.3, typical, rng.integers(size, size=rows))
        columns[f"c{place}"] = pa.array([f"v{value}" for value in range(size)]).take(codes)
    for place in range(numbers):
        columns[f"n{place}"] = (
            10.0 ** (place % 3) * rng.normal(fixed.normal(0, 0.3, classes)[labels])
        ).round(4)
    return pa.table(columns | {"label": pa.array([f"k{label}" for label in range(classes)]).take(labels)})


def documents(rows: int, words: int = 200, seed: int = 0) -> pa.Table:
    rng = np.random.default_rng(seed)
    labels = rng.integers(5, size=rows)
    codes = rng.zipf(1.25, (rows, words)) % 50_000
    codes = np.where(rng.random(codes.shape) < 0.03, codes + labels[:, None] * 7, codes)
    tokens = pa.array([f"w{code}x" for code in range(50_100)]).take(codes.ravel())
    texts = pa.compute.binary_join(pa.ListArray.from_arrays(np.arange(rows + 1) * words, tokens), " ")
    return pa.table({"text": texts, "label": labels})


def saved(path: Path, parts: Callable[[], Iterator[pa.Table]], is_quoted: bool = False) -> Path:
    """Each part is one row group."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft, writer = path.with_suffix(".tmp"), None
        for part in parts():
            if writer is None and path.suffix == ".csv":
                options = pyarrow.csv.WriteOptions(quoting_style="needed" if is_quoted else "none")
                writer = pyarrow.csv.CSVWriter(draft, part.schema, write_options=options)
            writer = writer or pyarrow.parquet.ParquetWriter(draft, part.schema)
            writer.write_table(part, len(part))
        assert writer is not None
        writer.close()
        draft.rename(path)
    return path


def workload(folder: Path, rows: int, extension: str, is_quoted: bool = False) -> Path:
    """12 string columns of 2 to 1,000 values, 8 number columns and 3 classes."""
    sizes = [min(1_000_000, rows - start) for start in range(0, rows, 1_000_000)]
    path = folder / f"{'quoted' if is_quoted else 'workload'}-{rows}.{extension}"
    return saved(path, lambda: (observations(size, seed) for seed, size in enumerate(sizes)), is_quoted)


SHAPES = {
    "one-row-group": lambda: observations(5_000_000),
    "classes": lambda: observations(500_000, classes=200),
    "text": lambda: documents(100_000),
    "values": lambda: observations(4_000_000, 0, (1_000_000, 5, 20), 2),
    "wide": lambda: observations(100_000, 0, (2, 5, 20, 100) * 150, 400),
}


def shape(folder: Path, name: str) -> Path:
    return saved(folder / f"{name}.parquet", lambda: iter([SHAPES[name]()]))
