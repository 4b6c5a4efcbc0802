"""The command that writes a report."""

from ...configs.outputs import check_report
from ...flows.present.report import write_report
from ...flows.versions.stored import load_model
from ...storage.database.database import Database
from ...storage.sources.locations import path_of
from ..flags import Db, Json, Reference
from ..output.terminal import print_json, say


def report(
    name: Reference,
    /,
    *,
    output: str | None = None,
    overwrite: bool = False,
    lower_is_better: bool = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write one HTML page about a version. It needs no network.

    Example: `tallyflow report churn --output reports/churn.html`

    Parameters
    ----------
    output
        The file to write; by default NAME.html.
    overwrite
        Replace the output even if Tallyflow did not write it.
    lower_is_better
        For a coin, the best group is the one with the lowest rate.
    """
    database = Database(db)
    model = load_model(database, name)
    output = check_report(output or f"{name}.html")
    write_report(database, model, path_of(output), lower_is_better, overwrite)
    if as_json:
        print_json({"model": model.version.model, "version": model.version.number, "output": output})
    else:
        say(f"Wrote {output}.")
