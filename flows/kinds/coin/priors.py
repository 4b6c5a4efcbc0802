"""Reading a coin's prior from the file that its settings name."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ....bayes_core.cells.block import Block
from ....bayes_core.cells.numbers import require_numbers
from ....bayes_core.coin.model import fit_coin
from ....bayes_core.coin.priors import BetaPrior, GridPrior, Prior, flips_prior
from ....bayes_core.coin.tally import CoinLayout
from ....bayes_core.errors import TallyflowError
from ....bayes_core.settings.coin import StatedPrior
from ....configs.reading import ReadOptions
from ....storage.formats.reader import ColumnRequest, TableReader
from ....storage.sources.finding import find_sources
from ....storage.sources.source import Source
from ...train.file_counting import count_file
from .counter import CoinCounter


def read_prior(stated: StatedPrior, layout: CoinLayout, reading: ReadOptions, folder: Path) -> Prior:
    """`reading` is how the coin's own data are read."""
    sources = find_sources([str(stated.file)], folder)
    if stated.family == "flips":
        return _from_flips(sources, replace(layout, by=()), ReadOptions().after(reading))
    return _from_grid(TableReader(sources[0], ["p", "prior"], ReadOptions()))


def _from_flips(sources: list[Source], layout: CoinLayout, options: ReadOptions) -> BetaPrior:
    """The earlier flips have the data's own outcome column, or its two columns of counts."""
    counter = CoinCounter(layout)
    parts = []
    for source in sources:
        table = TableReader(source, layout.read, options)
        table.require(layout.read)
        parts.append(count_file(table, counter).tally)
    earlier = fit_coin(counter.sum(parts), layout)
    return flips_prior(int(earlier.successes[0]), int(earlier.trials[0]))


def _from_grid(table: TableReader) -> GridPrior:
    names = table.schema.names
    weight = table.find("prior") or table.find("weight")
    if weight is not None and table.find("p"):
        names = ["p", weight]
    has_header = all(any(map(str.isalpha, name)) for name in names)
    if len(names) != 2 or not has_header:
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
