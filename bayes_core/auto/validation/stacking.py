"""Stacking: a non-negative weight for each stage's evidence, fitted on the held-out rows.

Breiman, "Stacked regressions", Machine Learning 24, 1996. Here log scores are stacked, and not probabilities, so
that the result is still a sum of lookups.
"""

import numpy as np

from ...kernels.arrays import Floats, Ints
from ..solvers.arrays import Floats32
from ..solvers.log_loss import losses_and_probabilities
from ..solvers.nonnegative_weights import fit_nonnegative_weights
from ..solvers.thinning import thin
from .holdout import Holdout

_WEIGHT_PRECISION = 1.0  # of the prior: weights usually lie between 0 and 1
_BIAS_PRECISION = 20.0  # strong, since each stage has fitted its own bias on more rows
_TEMPERATURE = 3.0  # of summed log loss: a stage worse by this much has 1/e of the prior weight
_PLANNED_ENTRIES = 1_500_000  # stages x classes x rows; rows are thinned to reach this, to bound the time
_FEWEST_ROWS = 1_000  # but some dozens are kept for each weight
_CROSS_FITTING_FOLDS = 3  # each costs one more fit of the weights


def stacking_weights(stages: list[Floats32], holdout: Holdout) -> tuple[Floats, Floats]:
    """The (stages,) weights and the (classes,) bias, from each stage's (classes, held-out rows) evidence."""
    return _weights_from(np.arange(len(holdout)), stages, holdout)


def cross_fitted_evidence(stages: list[Floats32], holdout: Holdout) -> Floats:
    """(classes, held-out rows): the stack's evidence for each fold of them, with weights fitted on the others."""
    units = np.arange(len(holdout)) if holdout.groups is None else holdout.groups
    folds = units % _CROSS_FITTING_FOLDS
    stacked = np.empty(stages[0].shape)
    for fold in range(_CROSS_FITTING_FOLDS):
        is_scored = folds == fold
        weights, bias = _weights_from(np.flatnonzero(~is_scored), stages, holdout)
        weighted = (weight * stage[:, is_scored] for weight, stage in zip(weights, stages, strict=True))
        stacked[:, is_scored] = sum(weighted, bias[:, None])
    return stacked


def _weights_from(rows: Ints, stages: list[Floats32], holdout: Holdout) -> tuple[Floats, Floats]:
    offsets = holdout.weighted_log_prior
    affordable = _PLANNED_ENTRIES // (len(stages) * len(offsets))
    kept, factors = thin(holdout.weights[rows], max(_FEWEST_ROWS, affordable))
    rows = rows[kept]
    labels = holdout.labels[rows]
    row_weights = holdout.weights[rows] * factors
    evidence = np.array([stage.take(rows, axis=1) for stage in stages])

    # Few rows cannot settle many weights, so the prior favours the stages that do well alone.
    losses_alone = np.empty(len(stages))
    for index, stage in enumerate(evidence):
        losses, _ = losses_and_probabilities(stage + offsets[:, None], labels)
        losses_alone[index] = losses @ row_weights
    likelihoods = np.exp((losses_alone.min() - losses_alone) / _TEMPERATURE)
    return fit_nonnegative_weights(
        evidence,
        offsets,
        labels,
        row_weights,
        prior_means=likelihoods / likelihoods.sum(),
        weight_precision=_WEIGHT_PRECISION,
        bias_precision=_BIAS_PRECISION,
    )
