"""The third step: a fitted model becomes a version."""

from sqlalchemy import Connection

from ...bayes_core.fitting import FittedClassifier
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.settings.coin import CoinSettings
from ...storage.database.classifier_rows import add_classifier_rows
from ...storage.database.codec import to_bytes
from ...storage.database.hashes import remember_hashes
from ...storage.database.saving import add_version, set_alias
from ...storage.database.versions import CURRENT, aliases_of
from ..versions.stored import StoredModel
from .fit import Fit
from .ingest import Draft


def persist(
    connection: Connection, draft: Draft, fitted: Fit, action: str, alias: str | None = CURRENT
) -> StoredModel:
    """Call it inside one transaction. A model's first version is `current` whatever `alias` is."""
    version = add_version(
        connection,
        draft.name,
        action=action,
        parent=draft.parent and draft.parent.version.number,
        settings=draft.settings,
        reading=draft.reading,
        files=draft.files,
        new_tallies=draft.tallies.new_for(draft.files),
        summed_tally=to_bytes(draft.tally),
        fitted=to_bytes(fitted.model),
    )
    if isinstance(fitted.model, FittedClassifier):
        assert fitted.counts is not None and isinstance(draft.settings, ClassifierSettings)
        add_classifier_rows(connection, version.id, fitted.counts, fitted.model, draft.settings)
    else:
        from ...storage.database.coin_rows import add_coin_rows  # SciPy is slow to import

        assert isinstance(draft.settings, CoinSettings)
        add_coin_rows(connection, version.id, fitted.model, draft.settings.grid)
    if CURRENT not in aliases_of(connection, version.model_id):
        set_alias(connection, version, CURRENT)
    if alias is not None:
        set_alias(connection, version, alias)
    remember_hashes(connection, draft.sources)
    return StoredModel(version, fitted.model)
