"""Stacking, on evidence whose right weights are known."""

from dataclasses import replace

import numpy as np
import pytest

from tallyflow.bayes_core.auto.validation.holdout import Holdout
from tallyflow.bayes_core.auto.validation.stacking import cross_fitted_evidence, stacking_weights

ROWS = 6_000


@pytest.fixture
def stages_and_holdout(random):
    """The first stage is twice as sure as it should be, and the second is noise."""
    log_odds, noise = random.normal(scale=2, size=(2, ROWS))
    labels = (random.logistic(size=ROWS) < log_odds).astype(np.intp)
    stages = [np.array([np.zeros(ROWS), scores], np.float32) for scores in (2 * log_odds, noise)]
    even = np.log([0.5, 0.5])
    return stages, Holdout(
        labels, np.ones(ROWS, int), np.ones(ROWS), np.full(ROWS, 1 / ROWS), None, even, even
    )


def test_overconfidence_is_corrected_and_noise_is_ignored(stages_and_holdout):
    weights, _ = stacking_weights(*stages_and_holdout)
    assert weights == pytest.approx([0.5, 0], abs=0.04)


def test_a_rows_class_has_no_part_in_the_weights_that_score_it(stages_and_holdout):
    stages, holdout = stages_and_holdout
    is_flipped = np.arange(ROWS) % 3 == 0
    flipped = replace(holdout, labels=np.where(is_flipped, 1 - holdout.labels, holdout.labels))
    changes = np.abs(cross_fitted_evidence(stages, holdout) - cross_fitted_evidence(stages, flipped))
    assert changes[:, is_flipped].max() == 0
    assert changes[:, ~is_flipped].mean() > 0.1
