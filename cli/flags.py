"""Flags that several commands share."""

from typing import Annotated, Literal

from cyclopts import Parameter

from ..configs.reading import ReadOptions

FLAT = Parameter(name="*")  # a settings model's fields become flags

Files = Annotated[str, Parameter(help="CSV or Parquet files, folders or globs.", required=True)]
Reference = Annotated[str, Parameter(help="A model's name, or NAME@3 or NAME@staging for another version.")]
ModelName = Annotated[str, Parameter(help="The model's name.")]
Db = Annotated[
    str | None,
    Parameter(help="A SQLite file or a postgresql:// URL. By default TALLYFLOW_DB, or else tallyflow.db."),
]
Json = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]
ReadingFlags = Annotated[ReadOptions | None, Parameter(name="*", group="Reading files")]
Duplicates = Annotated[
    Literal["skip", "count"] | None,
    Parameter(help="Whether rows that another file holds too are copies to skip, or repeats to count."),
]
Restore = Annotated[bool, Parameter(help="Count rows again though they were erased from the model.")]
Alias = Annotated[str, Parameter(help="The alias to point at the version, if not `current`.")]
