"""The command that describes a version."""

from collections.abc import Callable
from typing import Annotated, Any

from ...bayes_core.messages import counted
from ...flows.kinds.classifier.stored import StoredClassifier
from ...flows.kinds.coin.stored import StoredCoin
from ...flows.versions.stored import load_model
from ...storage.database.database import Database
from ...storage.database.versions import files_of
from ..flags import FLAT, Db, Json, Reference
from ..output.classifiers import describe_classifier
from ..output.coins import CoinView, describe_coin
from ..output.terminal import print_json, say


def show(
    name: Reference, /, *, view: Annotated[CoinView | None, FLAT] = None, db: Db = None, as_json: Json = False
) -> None:
    """Describe a version: its columns ranked by their evidence, or its groups.

    Example: `tallyflow show churn@3`
    """
    database = Database(db)
    model = load_model(database, name)
    version = model.version
    with database.reading() as connection:
        files = files_of(connection, version)
    if not as_json:
        origin = files[0].shown if len(files) == 1 else counted(len(files), "file")
        say(f"{version}: {counted(version.rows, 'row')} from {origin}, stored {version.created_at} UTC.")
    listed = [{"path": file.location, "sha256": file.content_key, "rows": file.row_count} for file in files]
    _SHOWN_BY[model.kind](database, model, view, as_json, {"files": listed})


def _show_classifier(
    database: Database,
    model: StoredClassifier,
    view: CoinView | None,
    as_json: bool,
    more_facts: dict[str, Any],
) -> None:
    if view is not None:
        raise model.wrong_kind("that option", StoredCoin.kind)
    if as_json:
        print_json(model.summary() | more_facts)
    else:
        describe_classifier(model, in_full=True)


def _show_coin(
    database: Database, model: StoredCoin, view: CoinView | None, as_json: bool, more_facts: dict[str, Any]
) -> None:
    describe_coin(database, model, model.grid(), view or CoinView(), as_json, more_facts)


_SHOWN_BY: dict[str, Callable[..., None]] = {
    StoredClassifier.kind: _show_classifier,
    StoredCoin.kind: _show_coin,
}
