"""Thinned rows stand for all."""

import numpy as np
import pytest

from tallyflow.bayes_core.auto.solvers.thinning import thin


def test_over_shuffles_each_row_counts_once_on_average(random):
    importance = np.append(random.uniform(1, 6, 98), [50, 400])
    shuffles = 4_000
    counted = np.zeros(100)
    for _ in range(shuffles):
        order = random.permutation(100)
        kept, factors = thin(importance[order], 40)
        counted[order[kept]] += factors
    assert counted / shuffles == pytest.approx(1, abs=0.15)
    assert counted.mean() / shuffles == pytest.approx(1, abs=0.005)


def test_the_most_important_rows_are_certain_and_the_rest_fill_the_budget(random):
    importance = random.random(10_000)
    importance[::500] = 200
    kept, factors = thin(importance, 1_000)
    assert 990 <= len(kept) <= 1_000
    assert kept[factors == 1].tolist() == list(range(0, 10_000, 500))
    assert importance[kept] @ factors == pytest.approx(importance.sum(), rel=0.005)


def test_rows_within_the_budget_are_all_kept():
    kept, factors = thin(np.array([0.0, 5.0]), 2)
    assert kept.tolist() == [0, 1]
    assert factors.tolist() == [1, 1]
