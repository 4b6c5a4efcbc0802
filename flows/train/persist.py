"""The third step: a fitted model becomes a version."""

from typing import Any

from sqlalchemy import Connection

from ...storage.database.choices import record_put_back
from ...storage.database.codec import to_bytes
from ...storage.database.hashes import remember_hashes
from ...storage.database.saving import add_version, set_alias
from ...storage.database.sketches import add_sketches
from ...storage.database.versions import CURRENT, aliases_of
from ..kinds.kind import Fit
from ..kinds.registry import kind_named
from ..versions.stored import StoredModel
from .ingest import Draft


def persist(
    connection: Connection, draft: Draft, fitted: Fit, action: str, alias: str | None = CURRENT
) -> StoredModel[Any]:
    """Call it inside one transaction. A model's first version is `current` whatever `alias` is."""
    version = add_version(
        connection,
        draft.name,
        action=action,
        parent=draft.parent,
        settings=draft.settings,
        reading=draft.reading,
        files=draft.files,
        new_tallies=draft.new_tallies.records_of(draft.files),
        summed_tally=to_bytes(draft.tally),
        fitted=to_bytes(fitted.model),
    )
    add_sketches(connection, version.model_id, draft.new_sketches.records_of(draft.files))
    record_put_back(connection, version.model_id, draft.put_back)
    fitted.add_rows(connection, version.id)
    if CURRENT not in aliases_of(connection, version.model_id):
        set_alias(connection, version, CURRENT)
    if alias is not None:
        set_alias(connection, version, alias)
    remember_hashes(connection, draft.sources)
    return kind_named(version.kind).stored(version, fitted.model)
