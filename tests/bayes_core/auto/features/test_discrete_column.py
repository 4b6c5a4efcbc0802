"""What a category's cells and a number's bins both promise."""

import numpy as np
import pytest


@pytest.fixture(params=["category", "few_numbers", "many_numbers"])
def column(request, prepare, random):
    is_missing = random.random(1_000) < 0.1
    cells = {
        "category": np.where(is_missing, "", random.choice(list("abcde"), 1_000)),
        "few_numbers": np.where(is_missing, np.nan, random.integers(4, size=1_000)),
        "many_numbers": np.where(is_missing, np.nan, random.lognormal(size=1_000)),
    }
    columns = {"x": cells[request.param], "row": np.arange(1_000.0), "y": random.integers(3, size=1_000)}
    return prepare(columns).features.columns["x"]


def test_sampled_rows_fall_in_the_cells_that_counted_them(column):
    assert (np.bincount(column.cells, minlength=column.size) == column.totals).all()


def test_basis_functions_average_zero_over_the_rows(column):
    functions = np.vstack([basis.functions for basis in column.bases()])[:, column.cells]
    assert functions.mean(axis=1) == pytest.approx(0, abs=1e-12)
    assert functions.std(axis=1).min() > 0.05


def test_a_condition_and_its_negation_add_up_to_one(column):
    for condition in column.standard_conditions():
        degrees = column.degrees(condition, ramp_steps=8)
        assert 0 <= degrees.min() < degrees.max() <= 1
        assert degrees + column.degrees(condition.negated(), ramp_steps=8) == pytest.approx(1)


def test_cells_merge_only_where_no_condition_tells_them_apart(column):
    conditions = column.standard_conditions()[1:3]
    merged = column.merged_for_conditions(conditions, ramp_steps=8)
    assert column.axis(merged).size == len(set(merged)) < column.size
    for condition in conditions:
        degrees = column.degrees(condition, ramp_steps=8)
        assert len(set(zip(merged, degrees, strict=True))) == len(set(merged))
