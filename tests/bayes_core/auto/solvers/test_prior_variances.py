"""MacKay's update, against a hand calculation and the marginal likelihood itself."""

import numpy as np
import pytest
from scipy import optimize, stats

from tallyflow.bayes_core.auto.solvers.prior_variances import VarianceGroup, updated_variances


def test_one_update_by_hand():
    coefficients = np.array([[1, -1], [0.5, -0.5], [0, 0], [2, -2]])
    groups = [
        VarianceGroup("f", "a"),
        VarianceGroup("f", "a"),
        VarianceGroup("f", "b"),
        VarianceGroup("g", "a"),
    ]
    # The squares are 2, 0.5, 0 and 8, and the data determine 0.75, 0.5, 0.25 and 0.9 of the coefficients.
    found = updated_variances(coefficients, np.full(4, 2.0), np.array([0.5, 1, 1.5, 0.2]), groups)
    of_f = (2.5 + 0.3) / (1.5 + 1)
    of_g = (8 + 0.3) / (0.9 + 1)
    assert found == pytest.approx([(2.5 + of_f) / 2.25, (2.5 + of_f) / 2.25, of_f / 1.25, (8 + of_g) / 1.9])


def test_repeated_updates_reach_the_maximum_of_the_marginal_likelihood(random):
    """In a linear model with noise of variance 1 the marginal likelihood is known. Groups so large hardly shrink."""
    design = random.normal(scale=0.15, size=(120, 80))
    targets = design @ random.normal(scale=np.repeat([1, 3], 40)) + random.normal(size=120)
    groups = [VarianceGroup("small", None)] * 40 + [VarianceGroup("large", None)] * 40

    def negative_log_marginal(log_variances):
        covariance = (design * np.repeat(np.exp(log_variances), 40)) @ design.T + np.eye(120)
        lower = stats.Covariance.from_cholesky(np.linalg.cholesky(covariance))
        return -stats.multivariate_normal.logpdf(targets, cov=lower)

    expected = np.exp(optimize.minimize(negative_log_marginal, np.zeros(2)).x)
    variances = np.full(80, 0.1)
    for _ in range(30):
        covariance = np.linalg.inv(design.T @ design + np.diag(1 / variances))
        mean = covariance @ design.T @ targets
        two_classes = np.outer(mean, [1, -1]) / np.sqrt(2)
        variances = updated_variances(two_classes, variances, covariance.diagonal(), groups)
    assert variances[[0, -1]] == pytest.approx(expected, rel=0.02)
