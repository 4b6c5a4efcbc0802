"""The interactions that rules find."""

import numpy as np
import pytest


@pytest.mark.parametrize("columns", [2, 3])
def test_parity_is_found_though_no_column_says_anything_alone(fit, random, columns):
    flags = random.integers(2, size=(8, 1_500))
    table = {f"x{place}": column for place, column in enumerate(flags)}
    table["y"] = np.where(flags[:columns].sum(axis=0) % 2, "odd", "even")
    fitted = fit(table)
    assert fitted.log_loss(table) < 0.02
    assert max(fitted.model.terms, key=lambda term: term.weight).columns == ("x0", "x1", "x2")[:columns]


def test_numbers_that_interact_come_close_to_the_truth(fit, random, draw):
    def table(rows):
        a, b, c = random.normal(size=(3, rows))
        log_odds = 2 * a * b + 3 * (c > 0.7) - 1
        return {"a": a, "b": b, "c": c, "y": draw(log_odds)}, log_odds

    test, log_odds = table(20_000)
    best = np.logaddexp(0, np.where(test["y"] == "yes", -log_odds, log_odds)).mean()
    assert fit(table(5_000)[0]).log_loss(test) < best + 0.02
