"""Training a coin."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sqlalchemy import Connection

from ....bayes_core.coin.bayes_table import GridTable, grid_table
from ....bayes_core.coin.model import Coin, fit_coin
from ....bayes_core.coin.priors import Prior, prior_named
from ....bayes_core.coin.tally import CoinLayout, CoinTally, outcome_notes
from ....bayes_core.messages import Note
from ....bayes_core.settings.coin import CoinSettings
from ....storage.database.coin_rows import add_coin_rows
from ....storage.database.versions import Version
from ....storage.formats.reader import TableReader
from ...train.file_tallies import FileTallies, Summed
from ..kind import FitSurroundings, Fitter, ModelKind
from .counter import CoinCounter
from .priors import read_prior
from .stored import StoredCoin


class CoinKind(ModelKind[CoinSettings, CoinLayout, CoinTally]):
    fitting_only = frozenset({"prior", "grid", "level"})

    def named_columns(self, settings: CoinSettings) -> list[str]:
        return CoinLayout.of(settings).read

    def count_afresh(
        self,
        settings: CoinSettings,
        tables: Sequence[TableReader],
        tallies: FileTallies,
        earlier: Version | None,
    ) -> tuple[CoinLayout, Summed[CoinTally]]:
        stated = CoinLayout.of(settings)
        for table in tables:
            self.require_columns(stated, table)
        layout = CoinLayout.of(settings, spelled=lambda name: tables[0].find(name) or name)
        return layout, tallies.add_up(self.counter(layout), [table.source for table in tables])

    def require_columns(self, layout: CoinLayout, table: TableReader) -> None:
        table.require(layout.required)

    def counter(self, layout: CoinLayout) -> CoinCounter:
        return CoinCounter(layout)

    def fitter(
        self, layout: CoinLayout, settings: CoinSettings, surroundings: FitSurroundings
    ) -> Fitter[CoinTally]:
        stated = settings.stated_prior
        if stated.file is None:
            prior = prior_named(stated)
        elif surroundings.inherited is not None:
            prior = surroundings.inherited.fitted.prior  # its file may be gone by now
        else:
            prior = read_prior(stated, layout, surroundings.reading, surroundings.folder)
        return partial(_fit, layout=layout, settings=settings, prior=prior)

    def stored(self, version: Version, fitted: Coin) -> StoredCoin:
        return StoredCoin(version, fitted)

    def files_named_by(self, settings: CoinSettings) -> list[str]:
        file = settings.stated_prior.file
        return [] if file is None else [file]


@dataclass(frozen=True)
class CoinFit:
    model: Coin
    grid: GridTable | None
    notes: Sequence[Note]

    def add_rows(self, connection: Connection, version_id: int) -> None:
        add_coin_rows(connection, version_id, self.model, self.grid)


def _fit(
    tally: CoinTally, layout: CoinLayout, settings: CoinSettings, prior: Prior | Literal["empirical"]
) -> CoinFit:
    coin = fit_coin(tally, layout, prior, settings.level)
    grid = None if settings.grid is None else grid_table(coin, settings.grid)
    notes: list[Note] = []
    if grid is not None and grid.is_coarse.any():
        notes.append(
            f"A grid of {settings.grid:,} points is too coarse to show the posterior. "
            "The means and intervals do not depend on it."
        )
    return CoinFit(coin, grid, notes + outcome_notes(tally, layout))


COIN = CoinKind()
