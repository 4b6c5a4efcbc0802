"""Counted rows with no sketch: the files of format 0001, and rows that were fitted in Python.

A file that is still there gets one. For the rest, only bytes and counts can show that their rows are back.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate

from ...bayes_core.errors import TallyflowError
from ...bayes_core.messages import Choice, Message, Note
from ...storage.database.choices import Choices, record_forgotten
from ...storage.database.codec import to_bytes
from ...storage.sources.counted_file import IN_MEMORY, CountedFile
from ...storage.sources.identity import grew_from, has_content_of, same_partition, unchanged_source
from ...storage.sources.source import Source
from .comparing import Comparer
from .file_counting import FileCount, count_file, count_first_rows
from .policy import OverlapError, Policy, raise_together


def sketch_those_present(counted: Sequence[CountedFile], comparer: Comparer) -> None:
    """Reads each once, ever."""
    tallies = comparer.tallies
    for file in counted:
        source = None if tallies.has_sketch(file.tally_key) else unchanged_source(file)
        if source is None:
            continue
        with suppress(TallyflowError):  # it was read with options that this run lacks
            with source.being_read():
                count = _count(source, comparer)
            if count.tally.rows == file.row_count:
                tallies.store_sketch(file.tally_key, to_bytes(count.sketch))


def lend_sketches(
    counted: Sequence[CountedFile], arrivals: Mapping[CountedFile, Source], comparer: Comparer
) -> None:
    """A file with no sketch is lent that of the first rows of an arrival which has its bytes or its counts.

    Equal counts prove nothing, so such a sketch can lead to a refusal, but never to the file's being dropped.
    """
    unsketched = [
        file for file in counted if file.row_count and not comparer.tallies.has_sketch(file.tally_key)
    ]
    if not unsketched:
        return
    by_content = {file.content_key: file for file in unsketched}
    by_name = {_bare_location(file): file for file in unsketched}  # as after growing, compressing or rotating
    for arrival, source in arrivals.items():
        for file in (by_content.get(arrival.content_key), by_name.get(_bare_location(arrival))):
            if file is None or comparer.is_lent(file) or not same_partition(source, file):
                continue
            if arrival.row_count >= file.row_count:
                _lend(file, source, comparer)


def without_rows_fitted_in_memory(
    counted: Sequence[CountedFile], arrivals: dict[CountedFile, Source], comparer: Comparer, policy: Policy
) -> tuple[dict[CountedFile, Source], list[Note]]:
    """One arrival, or the first few together, may be what a saved estimator was fitted on."""
    fitted = next((file for file in counted if file.location == IN_MEMORY), None)
    if fitted is None or policy.duplicates == "count":
        return arrivals, []
    files = list(arrivals)
    suspects = [[file] for file in files if file.row_count == fitted.row_count]
    totals = list(accumulate(file.row_count for file in files))
    if fitted.row_count in totals:
        suspects.append(files[: totals.index(fitted.row_count) + 1])

    def fingerprint(some: Sequence[CountedFile]) -> object:
        tallies = [comparer.tallies.load(file.tally_key) for file in some]
        return comparer.counter.fingerprint(comparer.counter.sum(tallies))

    copies = next((some for some in suspects if fingerprint(some) == fingerprint([fitted])), [])
    cause = f"it has counts that match the {fitted.row_count:,} rows which the model was saved with"
    if policy.duplicates is None:
        problem = Message(
            f"{cause}. If they are the same rows, pass ",
            Choice("duplicates", "skip"),
            "; if not, pass ",
            Choice("duplicates", "count"),
            ".",
        )
        raise_together([OverlapError(file.location, problem) for file in copies])
    allowed = {file: source for file, source in arrivals.items() if file not in copies}
    return allowed, [f"{file.shown} is skipped: {cause}." for file in copies]


def sketch_erased(sources: Sequence[Source], choices: Choices, comparer: Comparer) -> None:
    """A file that was erased under format 0001 and is still there leaves its sketch, so that its twins stay out."""
    unsketched = choices.erased - choices.remains.keys()
    if not unsketched:
        return  # the usual case, which spares hashing new files before they are read
    for source in sources:
        if unsketched.isdisjoint(choices.traces_of(source)):
            continue
        with suppress(TallyflowError):
            count = _count(source, comparer)
            with comparer.tallies.database.writing() as connection:
                file = CountedFile.of(source, "", count.tally.rows, count.tally.skipped)
                record_forgotten(connection, comparer.tallies.model_id, {file: count.sketch}, is_erased=True)


def _count(source: Source, comparer: Comparer) -> FileCount:
    return count_file(comparer.tallies.table(source, comparer.counter.request.values), comparer.counter)


def _lend(file: CountedFile, source: Source, comparer: Comparer) -> None:
    counter = comparer.counter
    first = count_first_rows(comparer.tallies.table(source, counter.request.values), counter, file.row_count)
    if has_content_of(source, file) or grew_from(source, file):
        comparer.lend(file, first.sketch, is_guess=False)
    elif counter.fingerprint(first.tally) == counter.fingerprint(comparer.tallies.load(file.tally_key)):
        traits = replace(first.sketch.traits, opening=0, is_dated=False)
        comparer.lend(file, replace(first.sketch, traits=traits), is_guess=True)


def _bare_location(file: CountedFile) -> tuple[str, str]:
    return file.location.rpartition("/")[0], file.bare_name
