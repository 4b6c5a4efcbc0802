"""Whether new rows still look like the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..columns.number_tally import NumberTally
from ..kernels.arrays import Floats, Ints, Mask, count_by
from ..model.classifier import Classifier
from ..tally.folding import CountTable, FoldedTally
from ..terms.encoded import Reading
from ..terms.table import Axis
from .importance import cell_counts

MOVED_PSI = 0.2
PREDICTIONS = "(predictions)"
_FALSE_ALARMS = 1e-4  # for each file, over all its columns
_COMMON_VALUES = 20


@dataclass(frozen=True, eq=False)
class Baseline:
    """A column's training rows in a few cells. The last is for missing; before it, unseen values."""

    axis: Axis
    counts: Floats
    rows: float


@dataclass(frozen=True)
class Drift:
    column: str
    psi: float | None  # population stability index
    is_beyond_chance: bool
    missing: int  # cells
    unseen: int  # cells, or words
    missing_share: float
    unseen_share: float

    @property
    def has_moved(self) -> bool:
        return self.is_beyond_chance and (self.psi or 0) > MOVED_PSI


def baselines_of(counts: FoldedTally, filled_texts: dict[str, int]) -> tuple[Baseline, ...]:
    rows = float(counts.class_totals.sum())
    baselines = [
        _common_values(name, table, table.missing.sum(), rows) for name, table in counts.categories.items()
    ]
    for name, numbers in counts.numbers.items():
        edges = deciles(numbers)
        axis = Axis(name, len(edges) + 2, edges)
        baselines.append(Baseline(axis, cell_counts(axis, counts), rows))
    baselines += [_common_values(n, table, rows - filled_texts[n], rows) for n, table in counts.texts.items()]
    return tuple(baselines)


def observe(baseline: Baseline, reading: Reading, model: Classifier, sizes: Ints) -> Ints:
    """(files, cells): the counts in the baseline's cells, where a block holds `sizes` rows of each file."""
    axis = baseline.axis
    if axis.edges is not None:
        values = reading.numbers[axis.column]
        missing = _count_true(np.isnan(values), sizes)
        # A few comparisons beat one binary search.
        at_least = [sizes - missing, *(_count_true(values >= edge, sizes) for edge in axis.edges), 0 * sizes]
        return np.column_stack([*(below - above for below, above in pairwise(at_least)), missing])
    assert axis.groups is not None
    if (words := reading.texts.get(axis.column)) is None:
        return _count_cells(reading.categories[axis.column], axis.groups, axis.size, sizes)
    cells = axis.groups[model.vocabularies[axis.column].codes_of(words.vocabulary)]
    words_in_file = np.diff(np.searchsorted(words.rows, sizes.cumsum()), prepend=0)
    counts = _count_cells(words.codes, cells, axis.size, words_in_file)
    counts[:, -1] = _count_true(count_by(words.rows, reading.rows) == 0, sizes)
    return counts


def column_drift(baseline: Baseline, observed: Ints, rows: Ints, comparisons: int) -> list[Drift]:
    """For each file, from its row of `observed`."""
    is_number, seen = baseline.axis.edges is not None, observed.sum(axis=1).clip(min=1)
    missing, unseen = observed[:, -1], 0 * rows if is_number else observed[:, -2]
    expected = np.tile(baseline.counts, (len(rows), 1))
    if not is_number:  # fewer new values than expected is no drift: the rows may be known ones
        shortfall = (baseline.counts[-2] - unseen / seen * baseline.counts.sum()).clip(min=0)
        expected[:, -3] += shortfall
        expected[:, -2] -= shortfall
    psi, is_beyond_chance = _compare(expected, baseline.rows, observed, rows, comparisons)
    figures = (psi, is_beyond_chance, missing, unseen, missing / rows, unseen / seen)
    return [Drift(baseline.axis.column, *own) for own in zip(*(f.tolist() for f in figures), strict=True)]


def prediction_drift(
    priors: Floats,
    training_rows: float,
    summed_probabilities: Floats,
    columns: Sequence[Sequence[Drift]],
    is_calibrated: bool,
) -> list[Drift]:
    """Each file's mean probabilities against the priors. The textbook model's miss them even on its own
    training rows, so there a gap counts only if one of the file's `columns` has moved too."""
    rows, expected = np.rint(summed_probabilities.sum(axis=1)), (priors * training_rows)[None]
    psis, beyonds = _compare(expected, training_rows, summed_probabilities, rows, len(columns[0]) + 1)
    return [
        Drift(PREDICTIONS, psi, beyond and (is_calibrated or any(c.has_moved for c in own)), 0, 0, 0.0, 0.0)
        for psi, beyond, own in zip(psis.tolist(), beyonds.tolist(), columns, strict=True)
    ]


def _compare(
    training: Floats, training_rows: float, observed: Floats | Ints, rows: Floats | Ints, comparisons: int
) -> tuple[Floats, Mask]:
    """Each file's stability index, and whether a G-test rules out chance. No file is empty."""
    is_used, rows = (training > 0) | (observed > 0), rows[:, None]
    seen = observed / observed.sum(axis=1, keepdims=True)
    expected = (training + 0.5) * is_used
    expected /= expected.sum(axis=1, keepdims=True)

    def weighted_logs(weights: Floats, above: Floats, below: Floats) -> Floats:
        return (weights * np.log(above.clip(min=1e-300) / below.clip(min=1e-300))).sum(axis=1)

    smoothed = (rows * seen + expected) / (rows + 1)
    pooled = (rows * seen + training_rows * expected) / (rows + training_rows)
    g = 2 * weighted_logs(rows * seen, seen, pooled) + 2 * weighted_logs(
        training_rows * expected, expected, pooled
    )
    freedom, rarity = is_used.sum(axis=1) - 1, np.log(comparisons / _FALSE_ALARMS)
    by_chance = freedom + 2 * np.sqrt(freedom * rarity) + 2 * rarity  # a chi-squared tail bound
    return weighted_logs(smoothed - expected, smoothed, expected), g > by_chance


def _count_true(flags: Mask, sizes: Ints) -> Ints:
    if len(sizes) == 1:
        return np.array([np.count_nonzero(flags)])
    return np.add.reduceat(flags, sizes.cumsum() - sizes, dtype=np.int64)


def _count_cells(codes: Ints, cell_of_code: Ints, cells: int, sizes: Ints) -> Ints:
    if len(sizes) == 1 and len(cell_of_code) < len(codes):
        return count_by(cell_of_code, cells, count_by(codes, len(cell_of_code)))[None]
    slots = (np.arange(len(sizes)) * cells).repeat(sizes) + cell_of_code.take(codes)
    return count_by(slots, len(sizes) * cells).reshape(-1, cells)


def _common_values(name: str, table: CountTable, missing: float, rows: float) -> Baseline:
    """A cell for each of the commonest values, and one for the rest."""
    totals = table.counts.sum(axis=1)
    common = np.argsort(-totals, kind="stable")[:_COMMON_VALUES]
    common = common[totals[common] >= 5]
    rest, size = len(common), len(common) + 3
    groups = np.append(np.full(len(totals), rest, np.int8), np.array([size - 1, size - 2], np.int8))
    groups[common] = np.arange(rest)
    # Good-Turing: new rows hold new values about as often as training held values only once.
    once = np.count_nonzero(totals == 1)
    counts = np.array(
        [*totals[common], totals.sum() - totals[common].sum() - once, once, missing], np.float64
    )
    return Baseline(Axis(name, size, groups=groups), counts, rows)


def deciles(numbers: NumberTally) -> Floats:
    below = np.cumsum(numbers.counts.sum(axis=1))
    if len(below) == 0:
        return np.empty(0)
    places = np.unique(np.searchsorted(below, below[-1] * np.arange(1, 10) / 10) + 1)
    return numbers.lower_edges[np.unique(places.clip(max=len(below) - 1))]
