"""A coin's groups and grid, as rows for people to query."""

import json

import numpy as np
import pyarrow as pa
from sqlalchemy import Connection, insert

from ...bayes_core.coin.bayes_table import GridTable
from ...bayes_core.coin.model import Coin
from ...bayes_core.coin.priors import BetaPrior
from ...bayes_core.kernels.arrays import pc, strings
from . import schema
from .bulk import insert_columns


def add_coin_rows(connection: Connection, version_id: int, coin: Coin, grid: GridTable | None) -> None:
    prior = coin.prior
    shape = {"a": prior.a, "b": prior.b} if isinstance(prior, BetaPrior) else {}
    connection.execute(
        insert(schema.coin),
        {"version_id": version_id, "prior": prior.description, "level": coin.level, **shape},
    )
    values = [column.combine_chunks() for column in coin.groups.columns]
    insert_columns(
        connection,
        schema.group,
        version_id=version_id,
        code=np.arange(len(coin)),
        name=pc.binary_join_element_wise(*values, " / ") if values else [""],
        **({"parts": _as_json(coin.layout.by, values)} if len(values) > 1 else {}),
        successes=coin.successes,
        trials=coin.trials,
        mean=coin.mean,
        lower=coin.lower,
        upper=coin.upper,
    )
    if grid is not None:
        rows = grid.rows()
        logs = grid.log_likelihood.ravel()
        insert_columns(
            connection,
            schema.grid,
            version_id=version_id,
            group_code=rows["group"].to_numpy(),
            **{name: rows[name].to_numpy() for name in ("p", "prior", "likelihood", "posterior")},
            log_likelihood=np.where(np.isfinite(logs), logs, np.nan),
            log_evidence=np.repeat(grid.log_evidence, len(grid.p)),
        )


def _as_json(names: tuple[str, ...], columns: list[pa.Array]) -> pa.Array:
    members = []
    for name, column in zip(names, columns, strict=True):
        coded = column.dictionary_encode()
        members.append(
            strings([json.dumps({name: v})[1:-1] for v in coded.dictionary.to_pylist()]).take(coded.indices)
        )
    return pc.binary_join_element_wise("{", pc.binary_join_element_wise(*members, ", "), "}", "")
