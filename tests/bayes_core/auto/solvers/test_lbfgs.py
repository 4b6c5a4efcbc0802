"""L-BFGS, against SciPy's."""

import numpy as np
import pytest
from scipy import optimize, special

from tallyflow.bayes_core.auto.solvers.lbfgs import minimise


def unchanged(gradient):
    return gradient


@pytest.mark.parametrize("start", [0, 30])
def test_it_finds_scipys_minimum_of_a_badly_scaled_logistic_loss(random, start):
    features = random.normal(size=(200, 8)) * np.geomspace(0.2, 10, 8)
    labels = random.integers(2, size=200)

    def objective(point):
        scores = features @ point
        value = np.logaddexp(0, scores).sum() - labels @ scores + point @ point / 2
        return value, features.T @ (special.expit(scores) - labels) + point

    point = np.full(8, float(start))
    expected = optimize.minimize(objective, point, jac=True, method="L-BFGS-B", tol=1e-14).x
    # Steepest descent would need thousands of steps.
    assert minimise(objective, unchanged, point, most_steps=250, tolerance=0) == pytest.approx(
        expected, abs=1e-5
    )


def test_with_the_inverse_hessian_one_step_solves_a_quadratic(random):
    factor = random.normal(size=(5, 5))
    hessian = factor @ factor.T + np.eye(5)
    target = random.normal(size=(5, 3))

    def objective(point):
        gradient = hessian @ (point - target)
        return np.vdot(point - target, gradient) / 2, gradient

    found = minimise(objective, lambda gradient: np.linalg.solve(hessian, gradient), np.zeros((5, 3)), 1, 0)
    assert found == pytest.approx(target)


def test_it_stays_put_if_no_step_lowers_the_value():
    def misleading(point):
        return point @ point, -2 * point

    assert minimise(misleading, unchanged, np.ones(2), most_steps=5, tolerance=0).tolist() == [1, 1]
