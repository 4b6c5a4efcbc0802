"""One self-contained HTML page about a version."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ...bayes_core.messages import counted, printable
from ...storage.database.catalogue import list_scoring_runs, list_versions
from ...storage.database.database import Database
from ...storage.database.versions import Version
from ..versions.stored import StoredModel
from .exports import write_document

_MOST_LISTED = 12  # versions, and scoring runs
_NO_FIGURE = "\u2013"


def write_report(
    database: Database,
    model: StoredModel[Any],
    path: Path,
    lower_is_better: bool = False,
    overwrite: bool | None = None,
) -> None:
    version = model.version
    with database.reading() as connection:
        versions = list_versions(connection, version.model)
        runs = list_scoring_runs(connection, version.model, _MOST_LISTED)
    newest_first = [entry for entry in reversed(versions) if entry["version"] <= version.number]
    facts = {
        "version": version,
        "stamp": _stamp(version),
        "history": newest_first[:_MOST_LISTED],
        "runs": runs,
    }
    facts |= model.report_facts(database, lower_is_better)
    page = _templates().get_template(f"{version.kind}.html").render(facts)
    write_document(database, path, page.encode(), overwrite)


def is_report_of(path: Path, version: Version) -> bool:
    return path.is_file() and _stamp(version).encode() in path.read_bytes()


def _stamp(version: Version) -> str:
    """With its time, since a dropped model's numbers are used again."""
    return f"{version} of {version.created_at.isoformat()}"


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("tallyflow.flows.present"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "counted": counted,
        "whole": "{:,}".format,
        "change": "{:+,.1%}".format,
        "percent": _percent,
        "figure": _figure,
    }
    return templates


def _percent(share: float | None, decimals: int = 1) -> str:
    return _NO_FIGURE if share is None else f"{share:.{decimals}%}"


def _figure(value: float | None) -> str:
    return _NO_FIGURE if value is None else f"{value:.3f}"
