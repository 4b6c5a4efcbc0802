"""Writing an example pipeline, with seeded data for it."""

from importlib.resources import files
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ...bayes_core.errors import TallyflowError
from ...storage.destinations.whole_file import write_whole
from ...storage.formats.csv.writing import csv_lines

Example = Literal["shop", "items", "flips"]

_OBSERVATIONS = b"""item1,item2,item3,category
000,0,M,C1
001,-,A,C1
010,0,A,C1
011,0,M,C2
100,0,A,C1
101,0,A,C1
110,-,M,C2
"""


def write_example(example: Example, folder: Path) -> Path:
    """Returns the pipeline file."""
    contents = {"shop": _shop, "items": _items, "flips": _flips}[example]()
    contents["pipeline.toml"] = (files("tallyflow.configs.examples") / f"{example}.toml").read_bytes()
    for name, content in contents.items():
        if (folder / name).exists() and (folder / name).read_bytes() != content:
            raise TallyflowError(f"{folder / name} already exists, and is left alone. Name a new folder.")
    for name, content in contents.items():
        if not (folder / name).exists():
            write_whole(folder / name, content)
    return folder / "pipeline.toml"


def _items() -> dict[str, bytes]:
    return {"observations.csv": _OBSERVATIONS, "new.csv": b"item1,item2,item3\n111,0,A\n"}


def _flips() -> dict[str, bytes]:
    def flips(heads: int, tails: int) -> bytes:
        return b"flip\n" + b"".join(
            np.random.default_rng(heads).permutation([b"heads\n"] * heads + [b"tails\n"] * tails)
        )

    return {"flips.csv": flips(80, 20), "earlier_flips.csv": flips(50, 50)}


def _shop() -> dict[str, bytes]:
    rng = np.random.default_rng(7)
    months = {"history/january.csv": 2400, "history/february.csv": 2600, "history/march.csv": 2800}
    contents = {
        name: _as_csv(_customers(rng, rows, 10_000 * month))
        for month, (name, rows) in enumerate(months.items(), 1)
    }
    contents["inbox/april.csv"] = _as_csv(_customers(rng, 500, 40_000).drop_columns("churned"))
    rates = np.array([0.041, 0.052, 0.044])
    variants = rng.integers(len(rates), size=12_000)
    visits = {
        "variant": np.array(["control", "short form", "video"])[variants],
        "device": rng.choice(["phone", "laptop", "tablet"], len(variants), p=[0.6, 0.33, 0.07]),
        "converted": rng.random(len(variants)) < rates[variants],
    }
    sink = pa.BufferOutputStream()
    pyarrow.parquet.write_table(pa.table(visits), sink)
    return contents | {"visits/week-1.parquet": sink.getvalue().to_pybytes()}


def _customers(rng: np.random.Generator, rows: int, first_id: int) -> pa.RecordBatch:
    """Columns depend on each other, as real ones do, which is what misleads the textbook model."""
    contract = rng.choice(3, rows, p=[0.55, 0.28, 0.17])
    plan = rng.choice(3, rows, p=[0.45, 0.38, 0.17])
    tenure = np.ceil(rng.gamma(1.3 + contract, 9)).astype(int)
    fee = (np.array([12.0, 24.0, 49.0])[plan] * rng.lognormal(0, 0.12, rows)).round(2)
    tickets = rng.poisson(rng.gamma(1.2, 0.9, rows))
    logins = rng.poisson(rng.gamma(2.0, 4.0 + 2 * plan))
    pays_by = rng.choice(3, rows, p=[0.55, 0.3, 0.15])
    satisfaction = np.rint(rng.normal(4.1 - 0.45 * tickets, 0.9)).clip(1, 5).astype(int)
    log_odds = (
        -0.9
        - 1.1 * contract
        + 1.2 * (tenure < 6)
        + 0.7 * (pays_by == 2)
        + 1.3 * ((plan == 2) & (logins < 8))
        - 0.55 * (satisfaction - 3)
        - 0.04 * logins
    )
    return pa.record_batch(
        {
            "customer_id": [f"C{first_id + row}" for row in range(rows)],
            "contract": np.array(["monthly", "one year", "two years"])[contract],
            "plan": np.array(["basic", "plus", "premium"])[plan],
            "pays_by": np.array(["card", "direct debit", "invoice"])[pays_by],
            "tenure": tenure,
            "monthly_fee": fee,
            "total_paid": (fee * tenure).round(2),
            "logins": logins,
            "support_tickets": tickets,
            "satisfaction": pa.array(satisfaction, mask=rng.random(rows) < 0.3),
            "churned": np.where(rng.logistic(size=rows) < log_odds, "yes", "no"),
        }
    )


def _as_csv(cells: pa.RecordBatch) -> bytes:
    return (
        f"{','.join(cells.schema.names)}\n".encode()
        + csv_lines(cells, ",", raw_formulas=True)[0].to_pybytes()
    )
