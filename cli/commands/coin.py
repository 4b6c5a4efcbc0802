"""The command that trains a coin."""

from typing import Annotated

from ...bayes_core.settings.coin import CoinSettings
from ...configs.reading import ReadOptions
from ...flows.kinds.coin.kind import CoinFit
from ...flows.kinds.coin.stored import StoredCoin
from ...flows.present.summaries import stored_line
from ...flows.train import training
from ...storage.database.database import Database
from ..flags import FLAT, Alias, Db, Duplicates, Files, Json, ModelName, ReadingFlags, Restore
from ..output.coins import CoinView, describe_coin
from ..output.progress import progress_bar
from ..output.terminal import note, say


def coin(
    *files: Files,
    name: ModelName,
    settings: Annotated[CoinSettings | None, FLAT] = None,
    view: Annotated[CoinView | None, FLAT] = None,
    duplicates: Duplicates = None,
    restore: Restore = False,
    alias: Alias = "current",
    reading: ReadingFlags = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Estimate a yes/no rate, for each group.

    Example: `tallyflow coin visits.csv --outcome converted --by variant --name signup`
    """
    database = Database(db)
    settings = settings or CoinSettings()
    with progress_bar():
        result = training.train(
            database, name, files, settings, reading or ReadOptions(), duplicates, alias, restore
        )
    assert isinstance(result.model, StoredCoin) and isinstance(result.fit, CoinFit)
    for line in result.notes:
        note(line)
    if not as_json:
        say(stored_line(result.model.version))
    describe_coin(database, result.model, result.fit.grid, view or CoinView(), as_json, {})
