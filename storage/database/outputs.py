"""The ledger of the files that Tallyflow wrote."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from ..destinations.fingerprints import Fingerprint
from . import schema
from .saving import upsert


@dataclass(frozen=True)
class OutputLedger:
    locations: set[str] = field(default_factory=set)  # each that was ever written to
    digests_by_size: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Outputs in an object store, and those of format 0001, have no digest. A folder of parts has no size either.
    bare_sizes: set[int] = field(default_factory=set)
    bare_folders: set[str] = field(default_factory=set)
    of_jobs: set[str] = field(default_factory=set)  # locations
    inputs_of: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by location


def add_outputs(connection: Connection, fingerprints: Mapping[str, Fingerprint]) -> None:
    """By location. Those of earlier files there stay, since copies of them may."""
    rows = [{"path": location, **fingerprint._asdict()} for location, fingerprint in fingerprints.items()]
    upsert(connection, schema.output, rows)


def load_outputs(connection: Connection) -> OutputLedger:
    ledger = OutputLedger()
    folders = set()
    digested = set()
    for row in connection.execute(select(schema.output)):
        ledger.locations.add(row.path)
        ledger.digests_by_size[row.size].add(row.digest)
        digested.add((row.path, row.size))
        folders.add(row.path.rpartition("/")[0])
    run = schema.run.c
    query = select(run.output_path, run.output_size, run.input_path, run.job)
    for location, size, input_location, job in connection.execute(query):
        ledger.locations.add(location)
        ledger.inputs_of[location].add(input_location)
        if job is not None:
            ledger.of_jobs.add(location)
        if size is None and location not in folders:
            ledger.bare_folders.add(location)
        elif size is not None and (location, size) not in digested:
            ledger.bare_sizes.add(size)
    return ledger


def counted_contents(connection: Connection) -> dict[int, set[str]]:
    """By size, the content keys of the files that any model counts."""
    keys = defaultdict(set)
    for size, key in connection.execute(select(schema.file.c.size, schema.file.c.sha256)):
        keys[size].add(key)
    return keys
