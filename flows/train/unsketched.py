"""Files that were counted under format 0001, which kept no sketch and no time of writing.

One that is still there gets both. For one that is not, only its bytes and its counts can show that its rows are back.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ...bayes_core.errors import TallyflowError
from ...storage.database.codec import to_bytes
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.identity import grew_from, has_content_of, same_partition, unchanged_source
from ...storage.sources.source import Source
from .comparing import Comparer
from .file_counting import count_file, count_first_rows


def sketch_those_present(counted: Sequence[CountedFile], comparer: Comparer) -> None:
    """Reads each once, ever."""
    tallies = comparer.tallies
    for file in counted:
        source = None if tallies.has_sketch(file.tally_key) else unchanged_source(file)
        if source is None:
            continue
        with suppress(TallyflowError):  # it was read with options that this run lacks
            with source.being_read():
                count = count_file(tallies.table(source, comparer.counter.request.values), comparer.counter)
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
