"""Fitting a coin under the prior that its settings name."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from ....bayes_core.cells.block import Block
from ....bayes_core.cells.numbers import require_numbers
from ....bayes_core.coin.bayes_table import grid_table
from ....bayes_core.coin.model import Coin, fit_coin
from ....bayes_core.coin.priors import JEFFREYS, UNIFORM, BetaPrior, GridPrior, Prior, flips_prior
from ....bayes_core.coin.tally import CoinLayout, CoinTally
from ....bayes_core.errors import TallyflowError
from ....bayes_core.settings.coin import CoinSettings
from ....configs.reading import ReadOptions
from ....storage.formats.reader import ColumnRequest, TableReader
from ....storage.sources.source import Source, find_sources
from ...train.file_counting import count_table
from ...train.ingest import Draft
from ..kind import CoinRecipe


def fit_coin_draft(draft: Draft, settings: CoinSettings, base: Path) -> Coin:
    layout, tally, parent = draft.layout, draft.tally, draft.parent
    assert isinstance(layout, CoinLayout) and isinstance(tally, CoinTally)
    if parent is not None and parent.version.settings is settings and settings.prior != "empirical":
        prior = parent.as_coin("an update").prior  # its file may be gone by now
    else:
        prior = _prior(settings.prior, layout, ReadOptions().after(draft.reading), base)
    coin = fit_coin(tally, layout, prior, settings.level)
    if settings.grid is not None and grid_table(coin, settings.grid).is_coarse.any():
        draft.notes.append(
            f"A grid of {settings.grid:,} points is too coarse to show the posterior. "
            "The means and intervals do not depend on it."
        )
    draft.notes.extend(coin.notes)
    return coin


def _prior(stated: str, layout: CoinLayout, options: ReadOptions, base: Path) -> Prior | Literal["empirical"]:
    match stated.partition(":"):
        case "uniform", _, _:
            return UNIFORM
        case "jeffreys", _, _:
            return JEFFREYS
        case "beta", _, shape:
            a, b = map(float, shape.split(","))
            return BetaPrior(a, b)
        case "flips", _, pattern:
            return _from_flips(find_sources([pattern], base), replace(layout, by=()), options)
        case "grid", _, pattern:
            return _from_grid(TableReader(find_sources([pattern], base)[0], ["p", "prior"], ReadOptions()))
        case _:
            return "empirical"


def _from_flips(sources: list[Source], layout: CoinLayout, options: ReadOptions) -> BetaPrior:
    """The earlier flips have the data's own outcome column, or its two columns of counts."""
    recipe, parts = CoinRecipe(layout), []
    for source in sources:
        table = TableReader(source, layout.read, options)
        table.require(layout.read)
        parts.append(count_table(table, recipe).tally)
    earlier = fit_coin(recipe.sum(parts), layout)
    return flips_prior(int(earlier.successes[0]), int(earlier.trials[0]))


def _from_grid(table: TableReader) -> GridPrior:
    names = table.schema.names
    if table.find("p") and (weight := table.find("prior") or table.find("weight")):
        names = ["p", weight]
    if len(names) != 2 or not all(any(map(str.isalpha, name)) for name in names):
        raise table.error(
            "a grid prior is two columns under a header: `p`, the rate, and `prior`, its weight."
        )

    def numbers(block: Block, _: object) -> np.ndarray:
        return np.array([require_numbers(block.cells[name], name, block.first_row).values for name in names])

    points, weights = np.hstack([np.empty((2, 0)), *table.map(ColumnRequest(names), numbers)])
    try:
        return GridPrior(points, weights)
    except TallyflowError as error:
        raise table.error(error.message) from None
