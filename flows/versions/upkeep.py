"""Looking after a model's versions: promoting, pruning and dropping."""

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Setting
from ...configs.names import check_alias
from ...storage.database.choices import record_choice
from ...storage.database.database import Database
from ...storage.database.removal import delete_model, delete_versions, is_unfinished
from ...storage.database.saving import set_alias
from ...storage.database.versions import CURRENT, Version, aliases_of, files_of, find_version, history
from .stored import locked


def promote(database: Database, reference: str, alias: str = CURRENT) -> tuple[Version, int | None]:
    """The version that now has the alias, and the number of the one that had it."""
    check_alias(alias)
    database.require()
    name = reference.partition("@")[0]
    with locked(database, name), database.writing() as connection:
        version = find_version(connection, reference)
        current = find_version(connection, name)
        before = aliases_of(connection, version.model_id).get(alias)
        set_alias(connection, version, alias)
        if alias == CURRENT:
            old = files_of(connection, current)
            new = files_of(connection, version)
            is_rollback = version.number < current.number
            record_choice(connection, version.model_id, old, new, pins=is_rollback)
    return version, before


def prune(database: Database, name: str, keep: int) -> list[int]:
    """Erase all but the aliased versions and the `keep` latest. Returns the numbers erased."""
    if keep < 0 or "@" in name:
        raise TallyflowError("`prune` takes a model's name, and ", Setting("keep"), " from 0 up.")
    database.require()
    with locked(database, name):
        deleted = delete_old_versions(database, name, keep)
    database.scrub()
    return deleted


def delete_old_versions(database: Database, name: str, keep: int) -> list[int]:
    """As `prune`, but it does not rewrite the storage. The caller holds the model's lock."""
    with database.writing() as connection:
        model_id = find_version(connection, name).model_id
        numbers = [version.number for version in history(connection, name)]
        aliased = set(aliases_of(connection, model_id).values())
        older = numbers[: max(len(numbers) - keep, 0)]
        doomed = [number for number in older if number not in aliased]
        delete_versions(connection, model_id, doomed)
    return doomed


def drop(database: Database, name: str) -> int:
    """Erase a model with all its versions. Returns how many there were."""
    if "@" in name:
        raise TallyflowError(
            "`drop` erases a whole model, so it takes a name without @. See `prune` for versions."
        )
    database.require()
    with locked(database, name), database.writing() as connection:
        count = len(history(connection, name))
        is_only_left_to_scrub = count == 0 and is_unfinished(connection, name, "drop")
        if not is_only_left_to_scrub:
            delete_model(connection, find_version(connection, name).model_id)
    database.scrub()
    return count
