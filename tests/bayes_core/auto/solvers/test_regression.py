"""The regression, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression

from tallyflow.bayes_core.auto.solvers import regression as module
from tallyflow.bayes_core.auto.solvers.prior_variances import VarianceGroup
from tallyflow.bayes_core.auto.solvers.regression import BayesianRegression, linear_scores

ROWS = 400
INTERCEPT_VARIANCE = 25


@pytest.fixture
def converged(monkeypatch):
    monkeypatch.setattr(module, "_MOST_STEPS", 200)
    monkeypatch.setattr(module, "_TOLERANCE", 0)


def table(random, classes):
    features = random.normal(size=(5, ROWS)).astype(np.float32)
    scores = random.normal(scale=0.7, size=(classes, 5)) @ features + np.linspace(0, 1, classes)[:, None]
    return features, (scores + random.gumbel(size=scores.shape)).argmax(axis=0), random.uniform(0.5, 2, ROWS)


def fitted(features, labels, weights, variances, *, offsets=None, tokens=None, groups=None, rounds=1):
    if offsets is None:
        offsets = np.zeros((labels.max() + 1, len(labels)), np.float32)
    regression = BayesianRegression(labels, weights, offsets, len(features), tokens)
    regression.add(features, groups or [VarianceGroup("all", None)] * len(features), variances)
    regression.fit(rounds)
    return regression


@pytest.mark.usefixtures("converged")
@pytest.mark.parametrize("classes", [2, 4])
def test_at_fixed_variances_it_is_scikit_learns_ridge_logistic_regression(random, classes):
    features, labels, weights = table(random, classes)
    variances = np.array([0.01, 0.05, 0.2, 1, 5])
    regression = fitted(features, labels, weights, variances)

    # A feature scaled by its prior's deviation has a prior of variance 1. With two classes scikit-learn fits
    # the difference of two coefficients, which has twice the variance.
    scaled = regression.features.T * np.sqrt([INTERCEPT_VARIANCE, *variances])
    reference = LogisticRegression(C=2 if classes == 2 else 1, fit_intercept=False, tol=1e-10, max_iter=1_000)
    expected = reference.fit(scaled, labels, weights).predict_proba(scaled)
    found = special.softmax(linear_scores(regression.coefficients, regression.features, None), axis=0)
    assert pytest.approx(expected, abs=1e-3) == found.T


def test_with_offsets_and_tokens_it_stops_near_scipys_minimum(random):
    features, labels, weights = table(random, 3)
    offsets = random.normal(size=(3, ROWS)).astype(np.float32)
    tokens = random.poisson(0.1 + 0.3 * (labels[:, None] == np.arange(9) % 3)).astype(np.float32)
    design = np.vstack([np.ones(ROWS), features, tokens.T])
    variances = np.array([INTERCEPT_VARIANCE] + [0.1] * 5 + [1] * 9)[:, None]

    def objective(flat):
        coefficients = flat.reshape(15, 3)
        log_probabilities = special.log_softmax(coefficients.T @ design + offsets, axis=0)
        loss = -log_probabilities[labels, np.arange(ROWS)] @ weights
        return loss + (coefficients**2 / variances).sum() / 2

    lowest = optimize.minimize(objective, np.zeros(45), method="L-BFGS-B").fun
    regression = fitted(features, labels, weights, 0.1, offsets=offsets, tokens=sparse.csr_array(tokens))
    assert objective(regression.coefficients) == pytest.approx(lowest, rel=2e-3)


@pytest.mark.usefixtures("converged")
def test_with_two_classes_the_covariance_is_that_of_the_laplace_approximation(random):
    features, labels, weights = table(random, 2)
    regression = fitted(features, labels, weights, 0.5)
    design = regression.features.astype(float)
    chances = special.expit((regression.coefficients[:, 1] - regression.coefficients[:, 0]) @ design)
    hessian = (design * weights * chances * (1 - chances)) @ design.T
    of_log_odds = np.linalg.inv(hessian + np.diag(1 / (2 * regression.variances)))
    assert 2 * regression.covariance == pytest.approx(of_log_odds, abs=1e-5)


def test_learned_variances_tell_useful_features_from_idle_ones(random):
    features = random.normal(size=(40, 3_000)).astype(np.float32)
    log_odds = random.choice([-0.5, 0.5], 20) @ features[:20]
    labels = (random.logistic(size=3_000) < log_odds).astype(np.intp)
    groups = [VarianceGroup("useful", None)] * 20 + [VarianceGroup("idle", None)] * 20
    variances = fitted(features, labels, np.ones(3_000), 2.0, groups=groups, rounds=4).variances
    assert variances[0] == INTERCEPT_VARIANCE
    assert variances[1] == pytest.approx(0.5**2 / 2, rel=0.2)
    assert variances[-1] < 0.005
