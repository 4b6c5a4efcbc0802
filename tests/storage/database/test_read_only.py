"""A database that may be read but not written to."""

import lzma
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from support import COMMAND, TABLE_T, write
from tallyflow.storage.database import database
from tallyflow.storage.database.database import Database, DatabaseUnavailableError

DB = "shelf/models.db"
OLD = Path(__file__).with_name("formats") / "0001.db.xz"
READS = [
    ("show", "plain"),
    ("history", "plain"),
    ("sql", "SELECT * FROM counts"),
    ("export", "plain", "--output", "plain.json"),
    ("report", "plain@1", "--output", "plain.html"),
    ("compare", "coin"),
]


@pytest.fixture
def old(tf):
    return write(DB, lzma.decompress(OLD.read_bytes()))


@pytest.fixture
def as_if_read_only(monkeypatch):
    """Permissions do not bind root, so tests in this process check that nothing is written."""
    return lambda: monkeypatch.setattr(database, "is_unwritable", lambda path: path.parent.name == "shelf")


def shelf():
    return {path.name: path.is_file() and path.read_bytes() for path in Path("shelf").iterdir()}


@contextmanager
def mode(path, bits):
    Path(path).chmod(bits)
    try:
        yield
    finally:
        Path(path).chmod(0o700)


def run_bound_by_permissions(*arguments):
    prefix = []
    if os.geteuid() == 0:
        prefix = ["setpriv", "--bounding-set", "-dac_override"]
        if shutil.which("setpriv") is None or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("root cannot give up its right to write everywhere")
    return subprocess.run([*prefix, *COMMAND, *arguments, "--db", DB], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("is_upgraded", [False, True])
@pytest.mark.parametrize(("path", "bits"), [("shelf", 0o500), (DB, 0o400)])
def test_under_real_permissions(old, is_upgraded, path, bits):
    if is_upgraded:
        Database(DB).require()
    before = shelf()
    with mode(path, bits):
        result = run_bound_by_permissions("export", "plain", "--output", "plain.json")
        assert result.returncode == 0, result.stderr
        assert "is read-only here" in run_bound_by_permissions("prune", "plain").stderr
    assert shelf() == before


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_commands_that_read_say_the_same(tf, old, as_if_read_only, is_upgraded):
    shutil.copy(DB, "tallyflow.db")
    if is_upgraded:
        Database(DB).require()
    as_if_read_only()
    before = shelf()
    for command in READS:
        expected = tf(*command)
        for output in Path().glob("plain.*"):
            output.unlink()
        assert tf(*command, "--db", DB) == expected
    assert shelf() == before


def test_what_is_only_in_the_log_is_read(tf, as_if_read_only):
    Path("shelf").mkdir()
    tf.train(TABLE_T)
    with closing(sqlite3.connect("tallyflow.db")) as keeps_the_log:
        keeps_the_log.execute("SELECT * FROM models").fetchall()
        tf.train(TABLE_T)
        shutil.copy("tallyflow.db-wal", f"{DB}-wal")
        shutil.copy("tallyflow.db", DB)
    as_if_read_only()
    before = shelf()
    assert tf.json("show", "m", "--db", DB)["version"] == 2
    assert shelf() == before


def test_the_owner_writes_meanwhile(tf, as_if_read_only):
    tf.train(TABLE_T, "--db", DB)
    as_if_read_only()
    with (
        pytest.raises(DatabaseUnavailableError, match="changed while"),
        Database(DB).reading(),
        closing(sqlite3.connect(DB, isolation_level=None)) as owner,
    ):
        owner.execute("DELETE FROM tf_count")
    with closing(sqlite3.connect(DB, isolation_level=None)) as owner:
        owner.execute("UPDATE tf_model SET name = 'renamed'")
        assert tf.json("models", "--db", DB)[0]["model"] == "renamed"


def test_a_read_only_server(tf, postgres):
    tf.train(TABLE_T, "--db", postgres)
    standby = f"{postgres}?options=-cdefault_transaction_read_only=on"
    assert Database(standby).is_read_only
    assert not Database(postgres).is_read_only
    tf("export", "m", "--output", "m.json", "--db", standby)
    assert "read-only" in tf.error("drop", "m", "--yes", "--db", standby)
    with Database(postgres).writing() as connection:
        connection.exec_driver_sql("UPDATE tf_format SET version_num = '0001'")
    assert "may not upgrade" in tf.error("models", "--db", standby)
