"""Projected Newton steps, against SciPy's bounded minimiser."""

import numpy as np
import pytest
from scipy import optimize, special

from tallyflow.bayes_core.auto.solvers.nonnegative_weights import fit_nonnegative_weights


@pytest.mark.parametrize("classes", [2, 4])
def test_the_weights_and_bias_are_scipys(random, classes):
    rows = 1_000
    evidence = random.normal(size=(4, classes, rows)).astype(np.float32)
    evidence[3] += evidence[0]  # correlated with a useful source
    true_scores = np.tensordot([1.5, 0.4, -0.8, 0], evidence, 1) + np.linspace(0, 1, classes)[:, None]
    labels = (true_scores + random.gumbel(size=(classes, rows))).argmax(axis=0)
    offsets = random.normal(size=classes)
    row_weights = random.uniform(0.5, 2, rows)
    means = np.array([0.1, 0.2, 0.3, 0.4])

    def objective(point):
        weights, bias = point[:4], point[4:]
        scores = np.tensordot(weights, evidence, 1) + (offsets + bias)[:, None]
        loss = -special.log_softmax(scores, axis=0)[labels, np.arange(rows)] @ row_weights
        return loss + 50 * np.square(weights - means).sum() / 2 + 20 * np.square(bias).sum() / 2

    bounds = [(0, None)] * 4 + [(None, None)] * classes
    expected = optimize.minimize(objective, np.zeros(4 + classes), method="L-BFGS-B", bounds=bounds)
    weights, bias = fit_nonnegative_weights(
        evidence, offsets, labels, row_weights, prior_means=means, weight_precision=50, bias_precision=20
    )
    found = np.append(weights, bias)
    assert weights[2] == expected.x[2] == 0
    assert objective(found) == pytest.approx(expected.fun, abs=0.05)
    assert found == pytest.approx(expected.x, abs=0.02)
