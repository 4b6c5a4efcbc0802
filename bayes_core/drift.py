"""Whether new rows still look like the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints, count_by
from .classifier import Classifier
from .counts import Counts, CountTable
from .importance import cell_counts
from .number_counts import NumberCounts
from .reading import Reading
from .records import record
from .terms import Axis

MOVED_PSI = 0.2
PREDICTIONS = "(predictions)"
_FALSE_ALARMS = 1e-4  # for each file, over all its columns
_COMMON_VALUES = 20


@record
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


def baselines_of(counts: Counts, filled_texts: dict[str, int]) -> tuple[Baseline, ...]:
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


def observe(baseline: Baseline, reading: Reading, model: Classifier) -> Ints:
    """A block's counts in the baseline's cells. Those of blocks add up."""
    axis = baseline.axis
    if axis.edges is not None:
        values = reading.numbers[axis.column]
        missing = np.count_nonzero(np.isnan(values))
        at_least = [len(values) - missing, *(np.count_nonzero(values >= edge) for edge in axis.edges), 0]
        return np.append(-np.diff(at_least), missing)  # a few comparisons beat one binary search
    assert axis.groups is not None
    if (words := reading.texts.get(axis.column)) is None:
        return count_by(axis.cells(reading), axis.size)
    cells = axis.groups[model.vocabularies[axis.column].codes_of(words.vocabulary)]
    counts = count_by(cells, axis.size, count_by(words.codes, len(cells)))
    counts[-1] = reading.rows - np.count_nonzero(np.diff(words.rows, prepend=-1))
    return counts


def column_drift(baseline: Baseline, observed: Ints, rows: int, comparisons: int) -> Drift:
    missing, unseen = int(observed[-1]), 0 if baseline.axis.edges is not None else int(observed[-2])
    expected = baseline.counts.copy()
    if baseline.axis.edges is None:  # fewer new values than expected is no drift: the rows may be known ones
        shortfall = max(expected[-2] - unseen / max(observed.sum(), 1) * expected.sum(), 0)
        expected[-3:-1] += shortfall, -shortfall
    psi, is_beyond_chance = _compare(expected, baseline.rows, observed, rows, comparisons)
    shares = missing / max(rows, 1), unseen / max(observed.sum(), 1)
    return Drift(baseline.axis.column, psi, is_beyond_chance, missing, unseen, *map(float, shares))


def prediction_drift(
    priors: Floats,
    training_rows: float,
    summed_probabilities: Floats,
    columns: Sequence[Drift],
    is_calibrated: bool,
) -> Drift:
    """The mean probabilities against the priors. The textbook model's miss them even on its own training
    rows, so there a gap counts only if a column has moved too."""
    rows = round(summed_probabilities.sum())
    psi, beyond = _compare(
        priors * training_rows, training_rows, summed_probabilities, rows, len(columns) + 1
    )
    return Drift(
        PREDICTIONS, psi, beyond and (is_calibrated or any(c.has_moved for c in columns)), 0, 0, 0.0, 0.0
    )


def _compare(
    training: Floats, training_rows: float, observed: Floats | Ints, rows: int, comparisons: int
) -> tuple[float | None, bool]:
    """The stability index, and whether a G-test rules out chance."""
    if rows == 0:
        return None, False
    used = (training > 0) | (observed > 0)
    seen = observed[used] / observed.sum()
    expected = (training[used] + 0.5) / (training[used] + 0.5).sum()
    smoothed = (rows * seen + expected) / (rows + 1)
    psi = (smoothed - expected) @ np.log(smoothed / expected)

    pooled = (rows * seen + training_rows * expected) / (rows + training_rows)
    g = 2 * rows * seen @ np.log(seen.clip(min=1e-300) / pooled) + 2 * training_rows * expected @ np.log(
        expected / pooled
    )
    freedom, rarity = np.count_nonzero(used) - 1, np.log(comparisons / _FALSE_ALARMS)
    return float(psi), bool(
        g > freedom + 2 * np.sqrt(freedom * rarity) + 2 * rarity
    )  # a chi-squared tail bound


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


def deciles(numbers: NumberCounts) -> Floats:
    below = np.cumsum(numbers.counts.sum(axis=1))
    if len(below) == 0:
        return np.empty(0)
    places = np.unique(np.searchsorted(below, below[-1] * np.arange(1, 10) / 10) + 1)
    return numbers.lower_edges[np.unique(places.clip(max=len(below) - 1))]
