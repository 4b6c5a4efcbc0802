"""The commands that list and look after versions."""

from dataclasses import asdict

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import counted
from ...flows.versions import upkeep
from ...flows.versions.difference import difference
from ...storage.database.catalogue import list_models, list_versions
from ...storage.database.database import Database
from ..flags import Alias, Db, Json, ModelName, Reference
from ..output.terminal import print_json, say, table


def models(*, db: Db = None, as_json: Json = False) -> None:
    """List the models.

    Example: `tallyflow models --db team.db`
    """
    with Database(db).reading() as connection:
        found = list_models(connection)
    if as_json:
        print_json(found)
    else:
        table(
            ["model", "kind", "current", "versions", "rows", "trained (UTC)"],
            [list(m.values()) for m in found],
            2,
        )


def history(name: ModelName, /, *, db: Db = None, as_json: Json = False) -> None:
    """List a model's versions, with their aliases and their log loss, held out and as last evaluated.

    Example: `tallyflow history churn`
    """
    with Database(db).reading() as connection:
        found = list_versions(connection, name)
    if as_json:
        print_json(found)
        return
    figures = [
        key for key in ("held_out", "evaluated") if any(v[f"{key}_log_loss"] is not None for v in found)
    ]
    table(
        ["version", "made (UTC)", "by", "files", "rows", *(key.replace("_", " ") for key in figures)],
        [
            [
                " ".join([str(v["version"]), *v["aliases"]]),
                v["created_at"][:16],
                *(v[key] for key in ("action", "files", "rows")),
                *(v[f"{key}_log_loss"] for key in figures),
            ]
            for v in found
        ],
        text_columns=3,
    )


def diff(name: Reference, other: str | None = None, /, *, db: Db = None, as_json: Json = False) -> None:
    """Say what changed from one version to another.

    Example: `tallyflow diff churn@2 churn@5`

    Parameters
    ----------
    other
        The later version. Without it, NAME is set against the version before it.
    """
    found = difference(Database(db), name, other)
    if as_json:
        print_json(
            {
                "before": str(found.before),
                "after": str(found.after),
                "files_added": [file.location for file in found.files_added],
                "files_removed": [file.location for file in found.files_removed],
                "changes": list(map(asdict, found.changes)),
            }
        )
        return
    for sign, files in (("-", found.files_removed), ("+", found.files_added)):
        for file in files:
            say(f"{sign} {file.shown} ({counted(file.row_count, 'row')})")
    if found.changes:
        table(
            ["", str(found.before), str(found.after)], [(c.subject, c.before, c.after) for c in found.changes]
        )
    elif not found.files_added and not found.files_removed:
        say(f"{found.before} and {found.after} have the same files and settings.")


def promote(name: Reference, /, *, alias: Alias = "current", db: Db = None, as_json: Json = False) -> None:
    """Point `current`, or another alias, at a version. Promoting an earlier one is a rollback.

    Example: `tallyflow promote churn@3`
    """
    version, before = upkeep.promote(Database(db), name, alias)
    if as_json:
        print_json({"model": version.model, "alias": alias, "version": version.number, "previous": before})
    else:
        replaced = f", in place of version {before}" if before not in (None, version.number) else ""
        say(f"{version} is now {alias}{replaced}.")


def prune(name: ModelName, /, *, keep: int = 0, db: Db = None, as_json: Json = False) -> None:
    """Erase the versions that have no alias, and whatever only they used.

    Example: `tallyflow prune churn --keep 10`

    Parameters
    ----------
    keep
        Spare this many of the latest versions too.
    """
    erased = upkeep.prune(Database(db), name, keep)
    if as_json:
        print_json({"model": name, "erased": erased})
    else:
        say(f"Erased {counted(len(erased), 'version')} of {name}.")


def drop(name: ModelName, /, *, yes: bool = False, db: Db = None, as_json: Json = False) -> None:
    """Erase a model with all its versions.

    Example: `tallyflow drop trial --yes`

    Parameters
    ----------
    yes
        Confirm it: there is no way back.
    """
    if not yes:
        raise TallyflowError(f"This erases every version of {name!r} for good. Add --yes to go ahead.")
    erased = upkeep.drop(Database(db), name)
    if as_json:
        print_json({"model": name, "erased": erased})
    else:
        say(f"Erased {name} and its {counted(erased, 'version')}.")
