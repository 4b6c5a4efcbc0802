"""Copies, overlaps and erased rows are found by their rows, and equal outcomes are never taken for them."""

import gzip
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from world import bookings, run_job, save

import tallyflow
from support import customers, write

COIN = ("--outcome", "cancelled", "--name", "m")
CLASSIFIER = ("--target", "cancelled", "--name", "m", "--method", "plain")
COUNTS = ("--by", "variant", "--successes", "won", "--trials", "tried", "--name", "m")
EITHER = pytest.mark.parametrize(
    ("command", "flags"), [("coin", COIN), ("train", CLASSIFIER)], ids=["coin", "train"]
)


def rows(tf):
    return tf.json("show", "m")["rows"]


def units(day, first, count, defects=()):
    lines = [f"2026-03-{day:02},SN{first + n},{int(n in defects)}\n" for n in range(count)]
    return "date,serial,defect\n" + "".join(lines)


def write_later(name, content):
    """As on the next day, however coarse the file system's clock."""
    before = Path(name).stat().st_mtime
    write(name, content)
    os.utime(name, (before + 86_400, before + 86_400))
    return name


def as_format_0001_left_it():
    with closing(sqlite3.connect("tallyflow.db")) as connection, connection:
        connection.execute("DELETE FROM tf_sketch")
        connection.execute("UPDATE tf_file SET written = NULL")


@pytest.mark.slow
def test_sixty_days_without_a_defect(tf):
    rng = np.random.default_rng(0)
    tf("coin", write("mon.csv", units(1, 0, 50)), "--outcome", "defect", "--name", "m")
    Path("mon.csv").unlink()
    assert tf.json("update", "m", write("tue.csv", units(2, 50, 80, [69])))["rows"] == 130
    total = 130
    for day in range(58):
        count = int(rng.integers(40, 60))
        tf("update", "m", write(f"{day}.csv", units(day % 28 + 1, total, count)))
        Path(f"{day}.csv").unlink()
        total += count
    assert rows(tf) == total


@pytest.mark.parametrize("has_ids", [True, False])
def test_the_flag_wins_over_equal_outcomes(tf, has_ids):
    days = [units(1, 0, 50), units(2, 50, 80, [69])]
    if not has_ids:
        days = ["defect\n" + "0\n" * 50, "defect\n" + "0\n" * 69 + "1\n" + "0\n" * 10]
    tf("coin", write("latest.csv", days[0]), "--outcome", "defect", "--name", "m")
    assert "--rewritten" in tf.error("update", "m", write("latest.csv", days[1]))
    assert tf.json("update", "m", "latest.csv", "--rewritten", "add")["rows"] == 130


def test_the_same_counts_on_two_days_running(tf, engine):
    day = "variant,won,tried\nA,0,500\n"
    both = ("--rewritten", "add", "--duplicates", "count")
    tf("coin", write("latest.csv", day), *COUNTS)
    assert "Nothing new" in tf("update", "m", "latest.csv", *both)
    write_later("latest.csv", day)
    assert "--duplicates count" in tf.error("update", "m", "latest.csv", "--rewritten", "add")
    assert tf.json("update", "m", "latest.csv", *both)["groups"][0]["trials"] == 1000
    assert "Nothing new" in tf("update", "m", "latest.csv", *both)


def test_touching_a_file_of_distinctive_rows_adds_nothing(tf):
    tf("coin", save("a.csv", bookings(0, 100)), *COIN)
    write_later("a.csv", Path("a.csv").read_bytes())
    assert "Nothing new" in tf("update", "m", "a.csv", "--rewritten", "add", "--duplicates", "count")


@EITHER
@pytest.mark.parametrize("twin", ["a.csv.gz", "a.parquet", "shuffled.csv", "german.csv"])
def test_a_twin_is_named(tf, command, flags, twin):
    table = bookings(0, 500)
    tf(command, save("data/a.csv", table), *flags)
    if twin == "shuffled.csv":
        table = table.take(np.random.default_rng(0).permutation(500)).select([4, 2, 0, 1, 3])
    save(f"data/{twin}", table, delimiter=";" if twin == "german.csv" else ",")
    if twin == "german.csv":
        write(f"data/{twin}", Path("data", twin).read_text().replace(".", ",").replace("suite", "Suite "))
    said = tf.error("update", "m", "data")
    assert all(part in said for part in (twin, "a.csv", "500 rows", "--duplicates skip"))
    assert "Nothing new" in tf("update", "m", "data", "--duplicates", "skip")
    assert tf.json("update", "m", "data", "--duplicates", "count")["rows"] == 1000


@EITHER
@pytest.mark.parametrize("columns", [None, ["room", "cancelled"]], ids=["ids", "few distinct rows"])
@pytest.mark.parametrize("step", [1000, 6000])
def test_cumulative_exports(tf, command, flags, columns, step):
    for number in (1, 2, 3):
        table = bookings(0, step * number)
        save(f"data/{number}.parquet", table.select(columns or table.column_names))
    assert f"{step:,} row" in tf.error(command, "data", *flags)
    assert tf.json(command, "data", *flags, "--duplicates", "skip")["rows"] == 3 * step
    tf("drop", "m", "--yes")
    tf(command, "data/1.parquet", *flags)
    assert "--duplicates skip" in tf.error("update", "m", "data")
    assert tf.json("update", "m", "data", "--duplicates", "skip")["rows"] == 3 * step
    assert "Nothing new" in tf("update", "m", "data", "--duplicates", "skip")


@EITHER
@pytest.mark.parametrize("columns", [None, ["room", "price", "cancelled"], ["room", "cancelled"]])
def test_rolling_extracts_are_named_even_when_the_earlier_is_gone(tf, command, flags, columns):
    for month in range(4):
        table = bookings(600 * month, 600 * month + 1800)
        save(f"data/{month}.csv", table.select(columns or table.column_names))
    assert "--duplicates count" in tf.error(command, "data", *flags, "--duplicates", "skip")
    tf(command, "data/0.csv", *flags)
    Path("data/0.csv").unlink()
    said = tf.error("update", "m", "data/1.csv")
    assert "1,200 rows" in said and "0.csv" in said


@pytest.mark.parametrize(("size", "shared"), [(300, 1), (60_000, 3), (60_000, 9_000)])
def test_extracts_that_share_their_boundary(tf, size, shared):
    tf("coin", save("a.parquet", bookings(0, size)), *COIN)
    said = tf.error("update", "m", save("b.csv", bookings(size - shared, 2 * size)))
    stated = int(said.split("shares ")[1].removeprefix("about ").split()[0].replace(",", ""))
    assert stated == pytest.approx(shared, rel=0.15)


def test_a_corrected_month_beside_its_original(tf):
    table = bookings(0, 600)
    save("data/may.csv", table)
    corrected = table["cancelled"].to_numpy() ^ (np.arange(600) % 60 == 0)
    save("data/may_corrected.csv", table.set_column(4, "cancelled", pa.array(corrected)))
    assert "shares 590 rows with data/may.csv" in tf.error("train", "data", *CLASSIFIER)


def test_an_export_that_gained_a_column(tf):
    tf("coin", save("a.csv", bookings(0, 300).drop_columns("price")), *COIN)
    assert "shares 300 rows" in tf.error("update", "m", save("b.csv", bookings(0, 400)))


@pytest.mark.parametrize("changing", ["week", "spend"])
def test_weekly_snapshots_are_no_overlap(tf, changing):
    table = customers(0, 800).append_column("customer_id", pa.array([f"C{n}" for n in range(800)]))
    for week in range(4):
        if changing == "week":
            snapshot = table.append_column("week", pa.array([f"2026-01-{5 + 7 * week:02}"] * 800))
        else:
            is_idle = np.arange(800) % 4 == 1  # their rows stay the same
            spend = np.where(is_idle, 0, np.random.default_rng(week).normal(50, 15, 800).round(2))
            snapshot = table.set_column(2, "spend", pa.array(spend))
        save(f"data/{week}.csv", snapshot)
    assert tf.json("train", "data", "--target", "label", "--name", "m", "--method", "plain")["rows"] == 3200


@pytest.mark.parametrize("values", [2, 30, 1000, 100_000])
def test_separate_draws_are_no_overlap(tf, values):
    rng = np.random.default_rng(values)
    for day in range(40):
        count = 200 + day
        save(
            f"data/{day}.csv", pa.table({"x": rng.integers(values, size=count), "y": rng.random(count) < 0.1})
        )
    assert tf.json("coin", "data", "--outcome", "y", "--name", "m")["rows"] == sum(range(200, 240))


def test_users_who_return_are_no_overlap(tf):
    rng = np.random.default_rng(0)
    for day in range(10):
        users = np.sort(rng.choice(2000, 600, replace=False))
        save(
            f"data/{day}.csv", pa.table({"user_id": users, "variant": users % 2, "y": rng.random(600) < 0.1})
        )
    assert tf.json("coin", "data", "--outcome", "y", "--by", "variant", "--name", "m")["rows"] == 6000


def test_daily_counts_by_group_are_no_overlap(tf):
    rng = np.random.default_rng(0)
    for day in range(20):
        tried = rng.poisson(3, 100) + 1
        table = {
            "variant": [f"shop {n}" for n in range(100)],
            "won": rng.binomial(tried, 0.1),
            "tried": tried,
        }
        save(f"data/{day}.csv", pa.table(table))
    assert tf.json("coin", "data", *COUNTS)["rows"] == 2000


def test_a_run_names_every_overlap_and_counts_the_rest(tf):
    for name, start, stop in [("a", 0, 100), ("b", 50, 150), ("c", 200, 300), ("d", 200, 300)]:
        save(f"data/{name}.csv", bookings(start, stop))
    problems = run_job(outcome="cancelled").problems
    assert [problem.split(":")[0] for problem in problems] == ["data/b.csv", "data/d.csv"]
    assert rows(tf) == 200


def test_evaluate_says_how_many_rows_were_trained_on(tf):
    tf("train", save("a.csv", bookings(0, 300)), *CLASSIFIER)
    tf("evaluate", "m", save("b.parquet", bookings(200, 500)), save("c.csv", bookings(450, 600)))
    assert "trained on 100 rows of b.parquet" in tf.err and "c.csv shares 50 rows with b.parquet" in tf.err
    tf("evaluate", "m", "c.csv")
    assert "flatter" not in tf.err


@pytest.mark.parametrize("history", ["mirror", "accumulate"])
def test_an_erased_file_stays_out(tf, history):
    save("data/a.csv", bookings(0, 100))
    save("data/b.csv", bookings(100, 300))
    keys = {"outcome": "cancelled", "history": history}
    run_job(**keys)
    tf("forget", "m", "data/b.csv", "--erase")
    write("data/b.csv.gz", gzip.compress(Path("data/b.csv").read_bytes()))
    Path("data/b.csv").unlink()
    assert run_job(**keys).problems == []
    assert "Nothing new" in tf("update", "m", "data") and "--restore" in tf.err
    assert tf.json("coin", "data", *COIN)["rows"] == 100
    save("data/c.csv", bookings(250, 400))
    assert "50 rows of a file that was erased" in run_job(**keys).problems[0]
    assert rows(tf) == 100
    assert tf.json("update", "m", "data/b.csv.gz", "--restore")["rows"] == 300


@pytest.mark.parametrize("size", [3, 200])
@pytest.mark.parametrize("named", ["renamed.csv", "secret.csv", "twin.csv.gz"])
def test_erasing_goes_by_content(tf, size, named):
    secret = "room,cancelled\n" + "".join(f"zebra{n % 50},{n % 2}\n" for n in range(size))
    flags = ("--outcome", "cancelled", "--by", "room", "--name", "m")
    save("other.csv", bookings(0, 50))
    tf("coin", "other.csv", write("secret.csv", secret), *flags)
    shutil.move("secret.csv", "renamed.csv")
    tf("coin", "other.csv", "renamed.csv", *flags)
    write("twin.csv.gz", gzip.compress(secret.encode()))
    tf("forget", "m", named, "--erase")
    assert tf.sql("SELECT version, row_count FROM versions") == [(3, 50)]
    stored = b"".join(path.read_bytes() for path in Path().glob("tallyflow.db*"))
    assert not any(word in stored for word in (b"zebra", b"secret.csv", b"renamed.csv"))


def test_erasing_says_which_rows_stay(tf):
    tf(
        "coin",
        save("a.csv", bookings(0, 100)),
        save("b.csv", bookings(60, 200)),
        *COIN,
        "--duplicates",
        "count",
    )
    tf("forget", "m", "a.csv", "--erase")
    assert "b.csv stays, and has 40 rows" in tf.err


def test_a_file_with_no_sketch_gets_one_while_it_is_there(tf):
    tf("coin", save("data/a.csv", bookings(0, 100)), *COIN)
    as_format_0001_left_it()
    assert "Nothing new" in tf("update", "m", "data")
    Path("data/a.csv").unlink()
    assert "shares 40 rows" in tf.error("update", "m", save("data/b.csv", bookings(60, 200)))


def test_a_file_with_no_sketch_is_never_dropped(tf):
    tf(
        "coin",
        write("latest.csv", units(1, 0, 50)),
        write("mon.csv", units(2, 50, 40)),
        "--outcome",
        "defect",
        "--name",
        "m",
    )
    as_format_0001_left_it()
    Path("mon.csv").unlink()
    write("latest.csv", units(3, 90, 80, [69]))
    assert tf.json("update", "m", write("tue.csv", units(4, 170, 70)))["rows"] == 160
    assert "--rewritten" in tf.error("update", "m", "latest.csv")
    assert tf.json("update", "m", "latest.csv", "--rewritten", "add")["rows"] == 240


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.csv.gz"])
def test_a_file_with_no_sketch_is_not_counted_twice(tf, name):
    first = "data/a.parquet" if name == "a.parquet" else "data/a.csv"
    save(first, bookings(0, 100))
    run_job(outcome="cancelled", history="accumulate")
    as_format_0001_left_it()
    Path(first).unlink()
    save(f"data/{name}", bookings(0, 150))
    problems = run_job(outcome="cancelled", history="accumulate").problems
    assert (rows(tf), len(problems)) == ((150, 0) if name == "a.csv" else (100, 1))


def test_a_link_that_format_0001_stored_keeps_its_name(tf):
    tf("coin", save("data/mar.csv", bookings(0, 3)), *COIN)
    Path("data/latest.csv").symlink_to("mar.csv")
    with closing(sqlite3.connect("tallyflow.db")) as connection, connection:
        connection.execute("UPDATE tf_file SET path = replace(path, 'mar.csv', 'latest.csv')")
    as_format_0001_left_it()
    assert "Nothing new" in tf("update", "m", "data")
    save("data/mar.csv", bookings(0, 4))
    assert tf.json("update", "m", "data")["rows"] == 4


def test_erasing_a_log_spares_what_was_rotated_out_of_it(tf):
    tf("coin", save("data/app.csv", bookings(0, 100)), *COIN)
    Path("data/app.csv").rename("data/app-1.csv")
    save("data/app.csv", bookings(100, 160))
    assert tf.json("update", "m", "data")["rows"] == 160
    assert tf.json("forget", "m", "data/app.csv", "--erase")["rows"] == 100


def checks(hosts):
    return "host,rack,failed\n" + "".join(f"web{n},r{n * n % 13},0\n" for n in range(hosts))


def test_a_list_of_machines_that_did_not_fail_is_never_dropped(tf):
    tf("coin", write("mon.csv", checks(60)), "--outcome", "failed", "--name", "m")
    Path("mon.csv").rename("latest.csv")
    assert "--duplicates" in tf.error("update", "m", "latest.csv")
    both = ("--rewritten", "add", "--duplicates", "count")
    assert tf.json("update", "m", "latest.csv", *both)["rows"] == 120
    assert tf.json("update", "m", write_later("latest.csv", checks(60)), *both)["rows"] == 180
    assert "--duplicates" in tf.error(
        "update", "m", write_later("latest.csv", checks(61)), "--rewritten", "add"
    )


@pytest.mark.parametrize(
    ("first", "second", "shared"), [((0, 5), (0, 6), 5), ((0, 10), (7, 17), 3), ((0, 7), (6, 13), 1)]
)
def test_daily_counts_that_share_days(tf, first, second, shared):
    def days(start, stop):
        lines = [
            f"{arm},2026-03-{day + 1:02},{day % 4},{990 + day}\n"
            for arm in "AB"
            for day in range(start, stop)
        ]
        return "variant,date,won,tried\n" + "".join(lines)

    tf("coin", write("a.csv", days(*first)), *COUNTS)
    assert f"{2 * shared} row" in tf.error("update", "m", write("b.csv", days(*second)))


@pytest.mark.parametrize("key", ["user_id", "cookie_id", "id"])
@pytest.mark.parametrize("size", [1000, 30_000])
def test_the_same_users_overlap_only_if_they_keep_their_outcomes(tf, key, size):
    rng = np.random.default_rng(0)
    users = rng.permutation(2 * size) + 10**6
    rates = rng.beta(0.5, 4.5, 2 * size)
    outcomes = rng.random(2 * size) < rates
    later = rng.permutation(np.arange(size // 2, size + size // 2))
    tf("coin", save("a.parquet", pa.table({key: users[:size], "cancelled": outcomes[:size]})), *COIN)
    rolling = pa.table({key: users[later], "cancelled": outcomes[later].astype(int)})
    assert "shares" in tf.error("update", "m", save("b.parquet", rolling))
    assert "shares" in tf.error(
        "update", "m", save("b.parquet", rolling.append_column("region", [["north"] * size]))
    )
    afresh = pa.table({key: users[later], "cancelled": rng.random(size) < rates[later]})
    assert tf.json("update", "m", save("b.parquet", afresh))["rows"] == 2 * size


def test_the_same_orders_with_another_status(tf):
    tf("coin", save("a.csv", bookings(0, 100)), *COIN)
    changed = bookings(0, 150).set_column(2, "room", [["closed"] * 150])
    assert "shares 100 rows" in tf.error("update", "m", save("b.csv", changed))


def test_a_large_export_in_another_order_replaces_its_parts(tf):
    for part in range(3):
        save(f"data/{part}.parquet", bookings(5000 * part, 5000 * part + 5000))
    tf("coin", "data", *COIN)
    save("data/year.parquet", bookings(0, 16_000).sort_by("price"))
    assert tf.json("update", "m", "data", "--duplicates", "skip")["rows"] == 16_000


def test_the_files_that_a_saved_estimator_was_fitted_on(tf):
    table = customers(0, 500)
    fitted = tallyflow.NaiveBayes("plain").fit(
        table[:300].drop_columns("label"), table[:300].to_pandas()["label"]
    )
    tallyflow.save(fitted, "m")
    for name, part in (("a", table[:100]), ("b", table[100:300]), ("c", table[300:])):
        save(f"data/{name}.csv", part)
    assert "saved with" in tf.error("update", "m", "data")
    assert tf.json("update", "m", "data", "--duplicates", "skip")["rows"] == 500


def test_what_format_0001_erased_stays_erased(tf):
    tf("coin", save("data/a.csv", bookings(0, 100)), save("data/b.csv", bookings(100, 300)), *COIN)
    tf("forget", "m", "data/b.csv", "--erase")
    with closing(sqlite3.connect("tallyflow.db")) as connection, connection:
        connection.execute("UPDATE tf_decision SET is_erased = NULL, sketch = NULL")
    assert "Nothing new" in tf("update", "m", "data")
    Path("data/b.csv").unlink()
    assert "Nothing new" in tf("update", "m", save("data/c.csv.gz", bookings(100, 300)))


def test_erasing_covers_a_twin_with_no_sketch(tf):
    tf("coin", save("data/a.csv", bookings(0, 100)), save("data/b.csv", bookings(100, 300)), *COIN)
    as_format_0001_left_it()
    Path("data/b.csv").unlink()
    save("data/b.csv.gz", bookings(100, 300))
    assert "Nothing new" in tf("update", "m", "data", "--duplicates", "skip")
    tf("coin", "data", *COIN)
    tf("forget", "m", "data/b.csv.gz", "--erase")
    assert tf.sql("SELECT version, row_count FROM versions") == [(3, 100)]


def test_the_twin_of_an_erased_file_that_was_once_corrected_is_left_out(tf):
    tf("coin", save("a.csv", bookings(0, 100)), save("b.csv", bookings(100, 300)), *COIN)
    for rate in (0.31, 0.32, 0.35):
        tf("update", "m", save("b.csv", bookings(100, 300, rate)), "--rewritten", "replace")
    tf("forget", "m", "b.csv", "--erase")
    for rate in (0.3, 0.35):
        assert "Nothing new" in tf("update", "m", save("twin.parquet", bookings(100, 300, rate)))
