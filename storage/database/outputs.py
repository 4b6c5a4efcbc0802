"""The ledger of the files that Tallyflow wrote."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from ..destinations.fingerprints import Fingerprint
from . import schema
from .saving import upsert


class BareOutput(NamedTuple):
    """One with no digest: it is in an object store, or of format 0001."""

    size: int | None  # a folder of parts has none
    finished_at: datetime  # in UTC, rounded down to the second


@dataclass(frozen=True)
class OutputLedger:
    locations: set[str] = field(default_factory=set)  # each that was ever written to
    digests_by_size: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    bare: dict[str, BareOutput] = field(default_factory=dict)  # the last at each location
    bare_sizes: set[int] = field(default_factory=set)  # of all there ever were, since copies may stay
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
    query = select(run.output_path, run.output_size, run.input_path, run.job, run.finished_at)
    for location, size, input_location, job, finished_at in connection.execute(query.order_by(run.id)):
        ledger.locations.add(location)
        ledger.inputs_of[location].add(input_location)
        if job is not None:
            ledger.of_jobs.add(location)
        has_digest = location in folders if size is None else (location, size) in digested
        if has_digest:
            continue
        ledger.bare[location] = BareOutput(size, finished_at)
        if size is not None:
            ledger.bare_sizes.add(size)
    return ledger


def counted_contents(connection: Connection) -> dict[int, set[str]]:
    """By size, the content keys of the files that any model counts."""
    keys = defaultdict(set)
    for size, key in connection.execute(select(schema.file.c.size, schema.file.c.sha256)):
        keys[size].add(key)
    return keys
