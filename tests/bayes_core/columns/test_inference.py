import datetime

import numpy as np
import pyarrow as pa
import pytest

from tallyflow.bayes_core.settings.classifier import ClassifierSettings
from tallyflow.bayes_core.tally.in_memory import infer_and_count

RNG = np.random.default_rng(0)
ROWS = 9000


def kind_of(name, cells):
    table = pa.table({name: cells, "label": np.arange(len(cells)) % 2})
    return infer_and_count(table, ClassifierSettings(target="label", method="plain"))[0].kinds[name]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", ["1.5", "NA", "2", "?"], "number"),
        ("x", ["0", "-", "0"], "category"),
        ("x", [0, 1, 1], "category"),
        ("x", ["000", "001", "100"], "category"),
        ("x", ["ann", "bob", "cy"], "category"),
        ("x", [1, 2, 3], "number"),
        ("x", [None, " ", ""], "empty"),
        ("x", ["the card never came", "where is my card"], "text"),
        ("x", ["Bank transfer (automatic)", "Credit card (automatic)"] * 50, "category"),
        ("x", [f"u{i}" for i in range(ROWS)], "identifier"),
        ("x", RNG.permutation(ROWS) + 5000, "identifier"),
        ("x", 2**60 + np.arange(ROWS), "identifier"),
        ("x", RNG.integers(10**6, size=ROWS), "number"),
        ("x", RNG.choice(10**9, 500, replace=False), "number"),
        ("x", [f"{code:05}" for code in RNG.integers(9000, 12_000, ROWS)], "category"),
        ("customer_id", [f"u{i % 900}" for i in range(ROWS)], "identifier"),
        ("storeId", np.arange(ROWS) % 12, "category"),
        ("Account No.", np.arange(ROWS) % 900, "identifier"),
        ("customer", [f"u{i % 900}" for i in range(ROWS)], "identifier"),
        ("card", ["visa", "amex"] * 100, "category"),
        ("customers", np.arange(ROWS) % 900, "number"),
        ("__index_level_0__", [0, 1, 2, 0, 1, 2], "identifier"),
        ("x", ["我的卡还没有到请问怎么办", "我想要申请退款谢谢你们"], "text"),
        ("paid", np.arange(ROWS) % 12, "number"),
        ("x", [datetime.date(2024, 1, 1 + i) for i in range(9)], "date"),
        (
            "x",
            ["31/01/2024", "1 Feb 2024", "Feb 2, 2024", "03.02.2024 10:15", "2024-02-04T10:00:00+01:00"],
            "date",
        ),
        ("x", ["10-19", "20-29", "1.2.3"], "category"),
    ],
)
def test_a_kind_from_typed_cells_and_from_text(name, cells, kind):
    assert kind_of(name, cells) == kind_of(name, pa.array(cells).cast(pa.string())) == kind


def test_amounts_with_a_unit_are_not_silently_labels():
    with pytest.raises(ValueError, match=r"'30\.5 mm' is not a number"):
        kind_of("x", [f"{30 + i}.5 mm" for i in range(40)])
    assert kind_of("x", ["36 months", "60 months"] * 30) == "category"


@pytest.mark.parametrize(
    ("usual", "odd", "kind"),
    [
        (["1", "2"] * ROWS, ["A7"], "category"),
        (["1", "2"] * ROWS, ["07"], "category"),
        (["0", "1"] * ROWS, ["0.5"], "number"),
        ([""] * ROWS, ["2.5"], "number"),
        ([f"u{i}" for i in range(ROWS)], ["same"] * 5 + [f"u{i}" for i in range(ROWS)], "hashed"),
    ],
)
def test_where_an_odd_value_sits_does_not_matter(usual, odd, kind):
    assert kind_of("x", usual + odd) == kind_of("x", odd + usual) == kind


def test_measurements_with_many_different_strays_are_not_silently_left_out():
    with pytest.raises(ValueError, match="is not a number"):
        kind_of("x", [f"{i}.5" for i in range(500)] + ["#REF!", "#DIV/0!", "-", "TBD", "x", "y"])
