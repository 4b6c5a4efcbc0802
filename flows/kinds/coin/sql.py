"""A coin's scoring in SQL: code each group column, find the group, and look up its rate."""

from typing import TYPE_CHECKING

import numpy as np

from ....bayes_core.cells.values import keys_of
from ....bayes_core.cells.vocabulary import Vocabulary
from ....bayes_core.coin.tally import CoinTally
from ....bayes_core.errors import TallyflowError
from ....bayes_core.kernels.arrays import pc
from ...present.sql_query import MOST_SQL_VALUES, ScoringQuery
from .scorer import RATE_COLUMNS

if TYPE_CHECKING:
    from ....bayes_core.coin.model import Coin


def coin_sql(query: ScoringQuery, coin: "Coin", tally: CoinTally) -> dict[str, str]:
    """Adds its steps to the query, and gives the columns of the result. `tally` has every spelling seen."""
    if len(coin) > MOST_SQL_VALUES:
        raise TallyflowError(f"The coin has over {MOST_SQL_VALUES:,} groups, the limit for SQL. Use `score`.")
    row_codes = {}
    group_codes = []
    for place, (column, seen) in enumerate(zip(coin.layout.by, tally.spellings, strict=True)):
        group_keys = keys_of(coin.groups[column].combine_chunks(), query.case_sensitive)
        distinct = group_keys.unique()
        filled = distinct.filter(pc.not_equal(distinct, ""))
        vocabulary = Vocabulary(filled, filled)
        row_codes[f"tf_v{place}"] = query.code(column, vocabulary, seen.unique())
        group_codes.append(vocabulary.codes_of(group_keys).tolist())
    query.step(row_codes)
    query.step({"tf_group": _group_of(list(row_codes), group_codes, unseen=len(coin))})
    estimates = coin.estimates_at(np.arange(len(coin) + 1))
    return {
        name: query.dialect.lookup(figures, "tf_group")
        for name, figures in zip(RATE_COLUMNS, estimates, strict=True)
    }


def _group_of(row_codes: list[str], group_codes: list[list[int]], unseen: int) -> str:
    """A group is known by its columns' codes, joined by slashes."""
    if not row_codes:
        return "0"
    row_key = " || '/' || ".join(f"CAST({name} AS TEXT)" for name in row_codes)
    group_keys = ["/".join(map(str, codes)) for codes in zip(*group_codes, strict=True)]
    cases = " ".join(f"WHEN '{key}' THEN {group}" for group, key in enumerate(group_keys))
    return f"CASE {row_key} {cases} ELSE {unseen} END"
