"""Whether new rows still look like the training rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..columns.folded import Baseline
from ..kernels.arrays import Floats, Ints, Mask
from ..model.classifier import Classifier
from ..terms.encoded import EncodedBlock

MOVED_PSI = 0.2  # the usual line, in credit scoring, for a population that has shifted
PREDICTIONS = "(predictions)"

_FALSE_ALARMS = 1e-4  # for each file, over all its columns
_PSEUDOCOUNT = 0.5  # in each training cell, so that none has a share of 0
_TINY = 1e-300

# The last cells of a baseline. Only those of listed values have the first two.
_REST = -3
_UNSEEN = -2
_MISSING = -1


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


def observe(baseline: Baseline, block: EncodedBlock, model: Classifier, sizes: Ints) -> Ints:
    """(files, cells): the counts in the baseline's cells, where a block holds `sizes` rows of each file."""
    name = baseline.axis.column
    return model.layout.modelled[name].observe(block[name], baseline, model.vocabularies.get(name), sizes)


def column_drift(baseline: Baseline, observed: Ints, rows: Ints, comparisons: int) -> list[Drift]:
    """For each file, from its row of `observed`. `comparisons` is how many columns are tested in all."""
    cells_seen = observed.sum(axis=1).clip(min=1)
    missing = observed[:, _MISSING]
    unseen = np.zeros_like(rows)
    expected = np.tile(baseline.counts, (len(rows), 1))
    if baseline.axis.has_unseen_cell:
        unseen = observed[:, _UNSEEN]
        # Fewer new values than expected is no drift: the rows may be known ones.
        shortfall = (baseline.counts[_UNSEEN] - unseen / cells_seen * baseline.counts.sum()).clip(min=0)
        expected[:, _REST] += shortfall
        expected[:, _UNSEEN] -= shortfall
    psi, is_beyond_chance = _compare(expected, baseline.rows, observed, rows, comparisons)
    figures = (psi, is_beyond_chance, missing, unseen, missing / rows, unseen / cells_seen)
    by_file = zip(*(figure.tolist() for figure in figures), strict=True)
    return [Drift(baseline.axis.column, *own) for own in by_file]


def prediction_drift(
    priors: Floats,
    training_rows: float,
    summed_probabilities: Floats,
    columns: Sequence[Sequence[Drift]],
    is_calibrated: bool,
) -> list[Drift]:
    """Each file's mean probabilities against the priors.

    The textbook model's miss them even on its own training rows, so there a gap counts only if one of the file's
    `columns` has moved too.
    """
    rows = np.rint(summed_probabilities.sum(axis=1))
    expected = (priors * training_rows)[None]
    psis, gaps = _compare(expected, training_rows, summed_probabilities, rows, len(columns[0]) + 1)
    drifts = []
    for psi, has_gap, own_columns in zip(psis.tolist(), gaps.tolist(), columns, strict=True):
        is_telling = is_calibrated or any(column.has_moved for column in own_columns)
        drifts.append(Drift(PREDICTIONS, psi, has_gap and is_telling, 0, 0, 0.0, 0.0))
    return drifts


def _compare(
    training: Floats, training_rows: float, observed: Floats | Ints, rows: Floats | Ints, comparisons: int
) -> tuple[Floats, Mask]:
    """From (files, cells) counts: each file's stability index, and whether a G-test rules out chance."""
    rows = rows[:, None]
    is_used = (training > 0) | (observed > 0)
    new_shares = observed / observed.sum(axis=1, keepdims=True)
    old_shares = (training + _PSEUDOCOUNT) * is_used
    old_shares /= old_shares.sum(axis=1, keepdims=True)

    smoothed = (rows * new_shares + old_shares) / (rows + 1)  # by one row like training's
    psi = _weighted_log_ratios(smoothed - old_shares, smoothed, old_shares)

    pooled = (rows * new_shares + training_rows * old_shares) / (rows + training_rows)
    of_new = _weighted_log_ratios(rows * new_shares, new_shares, pooled)
    of_old = _weighted_log_ratios(training_rows * old_shares, old_shares, pooled)
    g_statistic = 2 * (of_new + of_old)
    degrees_of_freedom = is_used.sum(axis=1) - 1
    return psi, g_statistic > _chi_squared_bound(degrees_of_freedom, _FALSE_ALARMS / comparisons)


def _weighted_log_ratios(weights: Floats, above: Floats, below: Floats) -> Floats:
    return (weights * np.log(above.clip(min=_TINY) / below.clip(min=_TINY))).sum(axis=1)


def _chi_squared_bound(degrees_of_freedom: Ints, chance: float) -> Floats:
    """A value that chi-squared exceeds with at most this chance.

    Laurent and Massart, "Adaptive estimation of a quadratic functional by model selection", Annals of Statistics
    28(5), 2000, Lemma 1.
    """
    rarity = -np.log(chance)
    return degrees_of_freedom + 2 * np.sqrt(degrees_of_freedom * rarity) + 2 * rarity
