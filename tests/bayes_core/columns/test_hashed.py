"""Columns that identify people keep their evidence, and are stored and shown only as hashes."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from support import read_csv, write_csv
from tallyflow.bayes_core.cells.pseudonyms import pseudonymised
from tallyflow.bayes_core.settings.classifier import ClassifierSettings
from tallyflow.bayes_core.tally.in_memory import infer_and_count


def word(number):
    return "".join("bcdfghjklm"[int(digit)] + "a" for digit in f"{number:04}").title()


PEOPLE = {
    "email": lambda i: f"{word(i)}@example.com",
    "named email": lambda i: f"Ann {word(i)} <{word(i)}@example.com>",
    "phone": lambda i: f"(415) 555-{i:04}",
    "spaced phone": lambda i: f"+44 20 7946 {i:04}",
    "compact phone": lambda i: f"+{(1415555, 44207946)[i % 2]}{i:04}",
    "national phone": lambda i: f"0791112{i:04}",
    "phone as a number": lambda i: str(4155550123 + 7919 * i),
    "name": lambda i: f"{word(i % 50)} {word(i)}",
    "phone with a slash": lambda i: f"030 / {1234000 + 7 * i}",
    "several emails": lambda i: f"a{i}@example.com; b{i}@example.com; c{i}@example.com",
    "several phones": lambda i: f"(415) 555-{i:04}, (212) 555-{i:04}",
    "titled name": lambda i: f"{word(i)}, Mrs. Ann {word(i % 50)}",
    "street": lambda i: f"{i} {word(i)} Street, Leeds",
    "short id": lambda i: f"u{i}",
    "login": lambda i: f"ann.{word(i)}",
    "account": lambda i: f"ACC-{i:06}",
    "padded account": lambda i: f"{100_003 + 37 * i:08}",
    "IPv4": lambda i: f"10.1.{i // 250}.{i % 250}",
    "IPv6": lambda i: f"2001:db8::{i:x}",
}


def visits(spell, rows, rows_each, seed=0):
    """Every second person mostly says yes."""
    rng = np.random.default_rng(seed)
    people = rng.permutation(rows) % round(rows / rows_each)
    label = np.where(rng.random(rows) < np.where(people % 2, 0.9, 0.1), "yes", "no")
    return pa.table(
        {"x": [spell(i) for i in people.tolist()], "plan": rng.choice(["basic", "pro"], rows), "label": label}
    )


def kind_of(name, cells):
    table = pa.table({name: cells, "label": np.arange(len(cells)) % 2})
    return infer_and_count(table, ClassifierSettings(target="label", method="plain"))[0].kinds[name]


def all_that_is_kept(tf):
    """The database with its blobs unpacked, the report and the exports, in lower case."""
    tf("report", "m")
    parts = [path.read_bytes() for path in (*Path().glob("tallyflow.db*"), Path("m.html"))]
    parts += [tf("export", "m", "--format", form).encode() for form in ("json", "sql")]
    with closing(sqlite3.connect("tallyflow.db")) as connection:
        for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            cells = [cell for row in connection.execute(f"SELECT * FROM {table}") for cell in row]
            for blob in (cell for cell in cells if isinstance(cell, bytes)):
                with suppress(OSError):
                    parts.append(pa.CompressedInputStream(pa.BufferReader(blob), "zstd").read())
    return b"".join(parts).lower()


@pytest.mark.parametrize("sort", PEOPLE)
@pytest.mark.parametrize(("rows", "rows_each"), [(12, 1.3), (3000, 1.3), (3000, 3), (3000, 20)])
def test_people_are_known_by_their_values(sort, rows, rows_each):
    assert kind_of("x", visits(PEOPLE[sort], rows, rows_each)["x"]) == "hashed"


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("user_id", [7, 7, 8], "hashed"),
        ("firstName", ["Ann", "Bob"] * 200, "hashed"),
        ("customer name", [f"Ann Lee {word(i % 300)}" for i in range(400)], "hashed"),
        ("Phone", [5550123, 5550124] * 2, "hashed"),
        ("Phone", [5550123 + 7919 * i for i in range(200)], "identifier"),
        ("device_id", [1, 2, 3, 4, 5, 5], "hashed"),
        ("x", [f"+44 20 7946 {i:04}" for i in range(200)], "identifier"),
        ("customer", [f"Ann Maria {word(i % 300)} Lee" for i in range(400)], "hashed"),
        ("nombre", [f"Ana {word(i % 300)} Ruiz" for i in range(400)], "hashed"),
        ("home_address", [f"The Old Mill, {word(i % 300)}, North Yorkshire" for i in range(400)], "hashed"),
        ("store_manager", [f"Ann {word(i % 60)}" for i in range(400)], "hashed"),
        ("customer_code", [f"c{i % 60}" for i in range(400)], "hashed"),
        ("product_code", [f"u{i % 60}@example.com" for i in range(400)], "hashed"),
        ("version", [f"(415) 555-{i % 60:04}" for i in range(400)], "hashed"),
        ("job_title", [f"{word(i % 60)} Manager" for i in range(2000)], "category"),
        ("product_code", [f"SKU-{i % 80:04}" for i in range(2000)], "category"),
        ("x", [f"{word(i % 10)} {word(20 + i // 10 % 6)}" for i in range(2000)], "category"),
        ("customer", [f"{word(i % 10)} {word(20 + i // 10 % 6)}" for i in range(2000)], "hashed"),
        ("icd10", [f"E{i % 80}.9" for i in range(2000)], "category"),
        ("customer_city", [f"c{i % 200}" for i in range(700)], "category"),
        ("app_version", [f"10.2.{i % 6}.1" for i in range(700)], "category"),
        ("x", [f"please write to {word(i)}@example.com about my late order" for i in range(200)], "text"),
        ("phone", ["yes", "no"] * 10, "category"),
        ("customer", ["new", "returning"] * 10, "category"),
        ("x", ["A1", "A2", "B1", "B2", "C1"] * 5, "category"),
        ("member", [0, 1] * 10, "category"),
        ("x", [word(i % 150) for i in range(3000)], "category"),
        ("x", ["10000-19999", "20000-29999"] * 10, "category"),
        ("x", [1_700_000_007 + 3600 * (i // 3) for i in range(600)], "number"),
        ("x", [100_000_000, 250_000_000] * 10, "number"),
        ("name", [f"solid oak desk with {word(i)} legs" for i in range(200)], "text"),
    ],
)
def test_a_name_helps_and_ordinary_columns_stay_readable(name, cells, kind):
    assert kind_of(name, cells) == kind


@pytest.mark.parametrize("sort", ["email", "phone as a number", "name"])
def test_no_one_is_kept_in_clear_after_a_tiny_first_file(tf, sort):
    tf("train", write_csv("a.csv", visits(PEOPLE[sort], 12, 1.3)), "--target", "label", "--name", "m")
    later = visits(PEOPLE[sort], 600, 1.3, seed=1)
    tf("update", "m", write_csv("b.csv", later))
    kept = all_that_is_kept(tf)
    assert b"basic" in kept
    assert not [value for value in set(later["x"].to_pylist()) if value.lower().encode() in kept]


def test_a_count_under_a_wrong_guess_is_not_kept(tf):
    table = visits(PEOPLE["email"], 400, 1.3)
    guests = pa.table({"x": ["guest"] * 200_000, "plan": ["pro"] * 200_000, "label": ["yes"] * 200_000})
    path = write_csv("a.csv", pa.concat_tables([guests, table]))
    tf("train", path, "--target", "label", "--name", "m", "--method", "plain")
    assert b"@example.com" not in all_that_is_kept(tf)


@pytest.mark.parametrize(("method", "tolerance"), [("plain", 1e-9), ("auto", 0.05)])
def test_returning_people_score_as_a_category_does(tf, method, tolerance):
    write_csv("a.csv", visits(PEOPLE["email"], 3000, 20))
    write_csv("new.csv", visits(lambda i: PEOPLE["email"](i).upper(), 200, 1))
    scores = {}
    for name, flags in {"hashed": (), "clear": ("--category", "x")}.items():
        tf("train", "a.csv", "--target", "label", "--name", name, "--method", method, *flags)
        tf("score", name, "new.csv", "--output", f"{name}.csv")
        scores[name] = np.array([float(row["p_yes"]) for row in read_csv(f"{name}.csv")])
    assert scores["hashed"].std() > 0.25
    assert np.abs(scores["hashed"] - scores["clear"]).mean() < tolerance


def test_a_pseudonym_is_the_documented_hash():
    texts = ["a", "émile zola", "x" * 1000, "14155550123"]
    expected = []
    for text in texts:
        high = low = 0
        for byte in text.encode():
            high = (high + byte) * 742938285 % 2147483647
            low = (low + byte) * 950706376 % 2147483647
        expected.append(f"#{high * 2147483647 + low}")
    assert pseudonymised(pa.array(texts), False).spellings.to_pylist() == expected
    assert pseudonymised(pa.array([None, " "], pa.string()), False).spellings.to_pylist() == ["", ""]
    for same in (14155550123, 14155550123.0, "14155550123.0", " +14155550123"):
        assert pseudonymised(pa.array([same]), False).spellings.to_pylist() == expected[-1:]
