"""Forward selection, against refitting the regression with every candidate at every step."""

import numpy as np
import pytest
from scipy import optimize, special

from tallyflow.bayes_core.auto.solvers.forward_selection import select_forward
from tallyflow.bayes_core.auto.solvers.prior_variances import VarianceGroup
from tallyflow.bayes_core.auto.solvers.regression import BayesianRegression

ROWS = 3_000


class Planted:
    """Candidates 1, 4 and 6 matter. 2 is a noisy copy of 4, and 3 is one of a feature that is already present."""

    def __init__(self, random, classes):
        self.classes = classes
        self.present = random.normal(size=(2, ROWS)).astype(np.float32)
        self.candidates = random.normal(size=(8, ROWS)).astype(np.float32)
        self.candidates[2] = self.candidates[4] + 0.5 * self.candidates[2]
        self.candidates[3] = self.present[0] + 0.1 * self.candidates[3]
        effect = self.present[0] + [0.4, 0.7, 0.25] @ self.candidates[[1, 4, 6]]
        scores = np.linspace(0, 1, classes)[:, None] * effect
        self.labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=0)

    def select(self, most, discounts=1.0, admit=lambda index: True):
        regression = BayesianRegression(
            self.labels, np.ones(ROWS), np.zeros((self.classes, ROWS), np.float32), 2
        )
        regression.add(self.present, [VarianceGroup("present", None)] * 2, 1.0)
        regression.fit(rounds=1)
        options = {"variance": 1.0, "discounts": np.ones(8) * discounts, "most": most, "admit": admit}
        return select_forward(regression, self.candidates, np.ones(ROWS, int), **options)

    def refitted_loss(self, picks):
        design = np.vstack([np.ones(ROWS), self.present, self.candidates[picks]])
        truth = np.eye(self.classes)[:, self.labels]

        def objective(flat):
            log_probabilities = special.log_softmax(flat.reshape(self.classes, -1) @ design, axis=0)
            gradient = (np.exp(log_probabilities) - truth) @ design.T
            return flat @ flat / 2 - (truth * log_probabilities).sum(), gradient.ravel() + flat

        return optimize.minimize(
            objective, np.zeros(self.classes * len(design)), jac=True, method="L-BFGS-B"
        ).fun


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("is_collinear", [False, True])
def test_it_picks_what_refits_would_in_the_same_order(random, classes, is_collinear):
    planted = Planted(random, classes)
    if is_collinear:  # what a candidate adds is then a small part of it
        planted.candidates[[2, 4]] += 3 * planted.present[1]
        planted.candidates += random.normal(scale=3, size=ROWS).astype(np.float32)
    steps = 4 if is_collinear else 3  # one more pick cancels the shared noise
    expected = []
    for _ in range(steps):
        losses = {
            index: planted.refitted_loss([*expected, index]) for index in range(8) if index not in expected
        }
        expected.append(min(losses, key=losses.get))
    assert planted.select(most=steps) == expected


def test_it_stops_when_only_noise_is_left(random):
    assert Planted(random, 2).select(most=8) == [4, 1, 6]


def test_a_refused_or_discounted_candidate_makes_way_for_its_copy(random):
    planted = Planted(random, 2)
    assert planted.select(most=1, admit=lambda index: index != 4) == [2]
    assert planted.select(most=1, discounts=np.where(np.arange(8) == 4, 0.5, 1)) == [2]
