"""The printed estimate can be believed, and luck does not win."""

import numpy as np
import pytest


@pytest.mark.slow
def test_noise_in_200_columns_does_not_beat_the_base_rate(fit, random):
    columns = {f"n{place}": random.normal(size=600) for place in range(100)}
    columns |= {f"c{place}": random.integers(5, size=600) for place in range(100)}
    fitted = fit(columns | {"y": random.choice(["a", "b"], 600)})
    assert fitted.assessment.log_loss == fitted.assessment.base_rate_log_loss
    assert fitted.model.terms == ()


def test_the_estimate_is_within_sampling_error_of_a_test(fit, random, draw):
    def table(rows):
        numbers = random.normal(size=(8, rows))
        shops = random.integers(200, size=rows)
        labels = draw(numbers[0] + numbers[1] * numbers[2] + np.sin(shops))
        return {f"x{place}": column for place, column in enumerate(numbers)} | {"shop": shops, "y": labels}

    fitted = fit(table(3_000))
    found = fitted.assessment
    assert found.log_loss == pytest.approx(fitted.log_loss(table(30_000)), abs=2.5 * found.standard_error)
    assert found.log_loss < found.plain_log_loss < found.base_rate_log_loss
    assert [candidate.log_loss for candidate in found.leaderboard if candidate.chosen] == [found.log_loss]
    assert {"plain", "base rate", "single columns", "interactions"} < {c.name for c in found.leaderboard}
