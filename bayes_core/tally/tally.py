"""A classifier's tally: all that one pass over some rows leaves behind. Tallies add up."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..cells.profile import Profile, profile_cells
from ..columns.layout import Layout
from ..columns.number_tally import NumberTally, most_buckets
from ..columns.spelling_tally import SpellingTally
from ..errors import TallyflowError, TooManyValuesError
from ..kernels.arrays import Ints, count_by, strings
from ..limits import MAX_CLASSES, MAX_VALUES
from ..messages import Setting, quoted
from .sample import Sample


@dataclass(frozen=True, eq=False)
class Tally:
    classes: tuple[str, ...]  # keys, sorted
    labels: SpellingTally  # the target's own spellings
    values: dict[str, SpellingTally]  # category columns, where "" is a missing cell
    words: dict[str, SpellingTally]  # text columns
    numbers: dict[str, NumberTally]
    profiles: dict[str, Profile]  # of all but category columns, whose values say it all
    sample: Sample | None
    rows: int  # counted
    skipped: int  # for want of a target

    @property
    def class_totals(self) -> Ints:
        return count_by(self.labels.class_codes, len(self.classes), self.labels.counts)

    @property
    def size(self) -> int:
        """Roughly how many numbers it holds."""
        cells = sum(len(table.counts) for table in (*self.values.values(), *self.words.values()))
        sampled = 0 if self.sample is None else self.sample.cells.get_total_buffer_size() // 8
        return cells + sampled + sum(column.counts.size for column in self.numbers.values())

    def profile(self, column: str) -> Profile:
        if (values := self.values.get(column)) is not None:
            return profile_cells(values.spellings, values.totals)[0]
        return self.profiles[column]

    @staticmethod
    def sum(parts: Sequence["Tally"], layout: Layout) -> "Tally":
        """The tally of all the parts' rows. They share `layout`; their classes may differ."""
        if not parts:
            return EMPTY
        classes = sorted({key for part in parts for key in part.classes})
        check_classes(classes, layout.target)
        place_of = {key: place for place, key in enumerate(classes)}
        placed = [(p, np.array([place_of[key] for key in p.classes], np.intp)) for p in parts if p.rows]
        skipped = sum(part.skipped for part in parts)
        if not placed:
            return only_skipped(skipped)
        first, size = placed[0][0], len(classes)
        values = {n: SpellingTally.sum([(p.values[n], at) for p, at in placed], size) for n in first.values}
        words = {n: SpellingTally.sum([(p.words[n], at) for p, at in placed], size) for n in first.words}
        for name, table in (values | words).items():
            if len(table.spellings) > MAX_VALUES:
                raise TooManyValuesError(
                    f"Column {name!r} has more than {MAX_VALUES:,} distinct "
                    f"{'words' if name in words else 'values'}, the limit. Leave it out with ",
                    Setting("ignore", name),
                    ".",
                    column=name,
                )
        buckets = most_buckets(len(first.numbers), size)
        samples = [(part.sample, at) for part, at in placed if part.sample is not None]
        return Tally(
            tuple(classes),
            SpellingTally.sum([(part.labels, at) for part, at in placed], size),
            values,
            words,
            {
                n: NumberTally.sum([(p.numbers[n], at) for p, at in placed], size, buckets)
                for n in first.numbers
            },
            {n: Profile.sum([part.profiles[n] for part, _ in placed]) for n in first.profiles},
            Sample.sum(samples, size, layout) if samples else None,
            sum(part.rows for part in parts),
            skipped,
        )


def only_skipped(skipped: int) -> Tally:
    nothing = np.empty(0, np.int64)
    return Tally((), SpellingTally(strings([]), nothing, nothing, nothing), {}, {}, {}, {}, None, 0, skipped)


EMPTY = only_skipped(0)


def check_classes(classes: Sequence[str], target: str) -> None:
    if len(classes) > MAX_CLASSES:
        raise not_classes(classes, target, f"more than {MAX_CLASSES:,} distinct values, the limit")


def not_classes(classes: Sequence[str], target: str, evidence: str) -> TallyflowError:
    return TallyflowError(
        f"The target {target!r} has {evidence} ({quoted(classes[:3])}, ...). It looks like a measurement or "
        "an id. Choose a column of classes, or group the measurement into bands first."
    )
