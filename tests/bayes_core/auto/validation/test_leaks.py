"""Naming the columns that give the target away."""

import numpy as np


def test_columns_that_give_the_target_away_are_named(fit, random, draw):
    useful = random.normal(size=1_000)
    labels = draw(4 * useful)
    columns = {
        "useful": useful,
        "reason": np.where(labels == "yes", random.choice(["price", "moved"], 1_000), ""),
        "refund": np.where(labels == "yes", 5, 0) + random.random(1_000),
    }
    assert fit(columns | {"y": labels}).assessment.leaks == ("reason", "refund")
