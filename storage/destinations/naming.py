"""From an output's name, its template or its stored location to a destination."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from ...bayes_core.errors import TallyflowError
from ...configs.outputs import check_placeholders, fill
from ..sources.source import Source
from .destination import Destination
from .file_destination import FileDestination

if TYPE_CHECKING:
    from ...configs.pipeline import Pipeline

# The first that claims a name has it. Any text could be a file's name, so files come last.
DESTINATION_KINDS: tuple[type[Destination], ...] = (FileDestination,)

_HASH_LENGTH = 12  # characters of the content key that {hash} stands for


def destination_at(name: str, base: Path = Path()) -> Destination:
    return _kind_of(name).named(name, base)


def destination_for(template: str, source: Source, today: date, base: Path = Path()) -> Destination:
    """Where a source's scores go. The source is read only if the template has {hash}."""
    short_key = source.content_key[:_HASH_LENGTH] if "{hash}" in template else ""
    return destination_at(fill(template, stem=source.stem, date=today.isoformat(), hash=short_key), base)


def check_template(template: str) -> None:
    """Refuses an output that could never be written. Touches nothing."""
    _kind_of(template).check_name(template)
    check_placeholders(template)


def check_pipeline_outputs(pipeline: "Pipeline", path: Path) -> None:
    """The same for each scoring job of the pipeline file at `path`, with a line for each that is wrong."""
    problems = []
    for name, job in pipeline.scoring.items():
        try:
            check_template(job.output)
        except TallyflowError as error:
            problems.append(f"scoring.{name}.output: {error}")
    if problems:
        raise TallyflowError(f"{path}: ", "\n".join(problems))


def _kind_of(name: str) -> type[Destination]:
    return next(kind for kind in DESTINATION_KINDS if kind.claims(name))
