"""`serve` and `run` as users start them: in a process of their own, with a real server."""

import os
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psutil
import pytest

from support import COMMAND, TABLE_T, customers, read_csv, wait_for, write, write_csv

pytestmark = pytest.mark.slow

PIPELINE = """
[models.m]
kind = "classifier"
data = "data/*.csv"
target = "label"
method = "plain"
every_seconds = 4

[scoring.s]
model = "m"
input = "inbox/*.csv"
output = "scored/{stem}.csv"
every_seconds = 3
"""
NEW = "colour,size\nred,S\n"


def environment(**more):
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PREFECT_", "TALLYFLOW_SUP"))
    }
    return own | {"PREFECT_HOME": str(Path("prefect").resolve()), "TEST_FOLDER": str(Path.cwd())} | more


def command(*arguments, **more):
    return subprocess.run(
        [*COMMAND, *arguments], env=environment(**more), capture_output=True, text=True, check=False
    )


def our_processes():
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if (
                process.environ().get("TEST_FOLDER") == str(Path.cwd())
                and process.status() != psutil.STATUS_ZOMBIE
            ):
                found.append(process)
    return found


def kill_all():
    for process in our_processes():
        with suppress(psutil.Error):
            process.kill()


class Served:
    def __init__(self, *flags):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        with Path("serve.log").open("w") as log:
            arguments = [*COMMAND, "serve", "pipeline.toml", "--port", str(self.port), *flags]
            self.process = subprocess.Popen(
                arguments, env=environment(), stdout=log, stderr=log, start_new_session=True
            )
        wait_for(lambda: "Serving" in self.log or self.process.poll() is not None)
        self.login = re.search(r"Log in with (\S+)", self.log)[1]
        self.api = httpx.Client(base_url=f"http://127.0.0.1:{self.port}/api", trust_env=False, timeout=60)
        self.auth = tuple(self.login.split(":"))

    @property
    def log(self):
        return Path("serve.log").read_text()

    def post(self, path, **body):
        token = self.api.get("/csrf-token", params={"client": "test"}, auth=self.auth).json()["token"]
        headers = {"Prefect-Csrf-Token": token, "Prefect-Csrf-Client": "test"}
        return self.api.post(path, json=body, auth=self.auth, headers=headers).raise_for_status().json()

    def runs(self, *states):
        return self.post("/flow_runs/filter", flow_runs={"state": {"type": {"any_": states}}})

    def stop(self, how):
        os.killpg(self.process.pid, how) if how == signal.SIGINT else self.process.send_signal(how)
        code = self.process.wait(120)
        wait_for(lambda: not our_processes(), 30)
        assert "Traceback" not in self.log
        return code


@pytest.fixture(autouse=True)
def project(tf):
    write("pipeline.toml", PIPELINE)
    write("data/a.csv", TABLE_T)
    Path("inbox").mkdir()
    yield
    kill_all()


def test_new_files_are_scored_and_counted_on_schedule(tf):
    write(
        "pipeline.toml",
        PIPELINE + '[models.c]\nkind = "coin"\ndata = "data/a.csv"\noutcome = "label"\nschedule = "@yearly"',
    )
    served = Served()
    assert (
        f"models.c (@yearly) runs next at {datetime(datetime.now(UTC).year + 1, 1, 1):%a %Y-%m-%d %H:%M} UTC"
        in served.log
    )
    write("inbox/first.csv", NEW)
    wait_for(Path("scored/first.csv").exists)
    write("data/b.csv", "colour,size,label\nred,S,no\n")
    wait_for(lambda: (2,) in tf.sql("SELECT current_version FROM models"))
    write("inbox/second.csv", NEW)
    wait_for(Path("scored/second.csv").exists)
    assert [read_csv(f"scored/{name}.csv")[0]["model_version"] for name in ("first", "second")] == ["1", "2"]
    wait_for(
        lambda: "UTC models.m: Stored m@2" in served.log and "1 row of inbox/second.csv" in served.log, 30
    )
    assert "Nothing new" not in served.log

    assert served.api.post("/flow_runs/filter", json={}).status_code in (401, 403)
    assert served.api.get("/admin/settings").status_code == 401
    foreign = {"Origin": "http://elsewhere.example"}
    assert served.api.post("/flow_runs/filter", json={}, auth=served.auth, headers=foreign).status_code == 403
    assert served.api.options(
        "/flow_runs/filter", headers=foreign | {"Access-Control-Request-Method": "POST"}
    ).is_error
    assert served.api.get("/admin/settings", auth=served.auth).json()["server"]["analytics_enabled"] is False
    assert "already being served" in command("serve", "pipeline.toml").stderr
    assert "is in use" in command("serve", write("other.toml", PIPELINE), "--port", str(served.port)).stderr

    # A one-off run overlaps with the schedule, on a server that is configured as the user's own.
    write("inbox/third.csv", NEW)
    once = command(
        "run",
        "pipeline.toml",
        PREFECT_API_URL=str(served.api.base_url).rstrip("/"),
        PREFECT_API_AUTH_STRING=served.login,
    )
    assert once.returncode == 0, once.stderr
    assert not Path(".tallyflow/pipeline/run").exists()
    assert tf.sql("SELECT COUNT(*) FROM scoring_runs") == [(3,)]
    wait_for(lambda: served.runs("PENDING"))  # a run's process is starting
    assert served.stop(signal.SIGINT) == 0


def test_kills_in_mid_run(tf):
    write_csv("data/a.csv", customers(0))
    for index in range(150):
        write_csv(f"inbox/{index}.csv", customers(index, 20))

    def scored():
        return len(list(Path().glob("scored/*.csv")))

    for whole_tree in (True, False):
        before = scored()
        served = Served()
        wait_for(lambda before=before: scored() > before)
        kill_all() if whole_tree else served.process.kill()
        served.process.wait()
        wait_for(lambda: not our_processes(), 30)
        assert scored() < 150

    stopped = datetime.now(UTC)
    served = Served()
    restarted = datetime.now(UTC) - timedelta(seconds=1)
    wait_for(lambda: scored() == 150 and any(run["name"] == "score s" for run in served.runs("COMPLETED")))
    assert len([run for run in served.runs("CRASHED") if run["name"] == "score s"]) == 2
    due = [
        datetime.fromisoformat(run["expected_start_time"])
        for run in served.runs("COMPLETED", "CANCELLED", "RUNNING")
        if run["deployment_id"]
    ]
    assert not [moment for moment in due if stopped < moment < restarted]
    assert served.stop(signal.SIGTERM) == 0
    assert tf.sql("SELECT COUNT(*), COUNT(DISTINCT input_path) FROM scoring_runs") == [(150, 150)]
    assert scored() == 150


def test_run_needs_no_set_up_and_keeps_the_password(tf, postgres):
    write("inbox/good.csv", NEW)
    write("inbox/bad.csv", "colour\nred\n")
    result = command("run", "pipeline.toml", "--db", postgres)
    assert (result.returncode, "Traceback" in result.stderr, our_processes()) == (1, False, [])
    assert "no column 'size'" in result.stderr
    assert Path("scored/good.csv").exists()
    password = postgres.split(":")[2].partition("@")[0].encode()
    records = b"".join(path.read_bytes() for path in Path(".tallyflow").rglob("*") if path.is_file())
    assert all(name in records for name in (b"ingest m", b"persist m", b"score good.csv"))
    assert password not in records + (result.stdout + result.stderr).encode()


def test_our_server_forgets_old_runs_and_touches_no_other_database():
    tables = (
        "flow_run",
        "flow_run_state",
        "task_run",
        "task_run_state",
        "log",
        "artifact",
        "events",
        "event_resources",
    )

    def ids():
        with closing(sqlite3.connect(".tallyflow/pipeline/run/prefect.db")) as connection:
            return {table: set(connection.execute(f"SELECT id FROM {table}")) for table in tables}

    def run_days_later(days):
        moments = {"flow_run": "end_time", "events": "occurred", "event_resources": "occurred"}
        with closing(sqlite3.connect(".tallyflow/pipeline/run/prefect.db")) as connection, connection:
            for table, column in moments.items():
                connection.execute(f"UPDATE {table} SET {column} = datetime({column}, '-{days} days')")
        assert command("run", "pipeline.toml").returncode == 0
        return ids()

    theirs = Path("theirs.db").resolve()
    first = command(
        "run", "pipeline.toml", PREFECT_API_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{theirs}"
    )
    assert (first.returncode, theirs.exists()) == (0, False)
    old = ids()
    assert all(old.values())
    recent = run_days_later(6)
    assert all(old[table] < recent[table] for table in tables)
    latest = run_days_later(2)
    assert {table: len(old[table] & latest[table]) for table in tables} == dict.fromkeys(tables, 0)
    assert recent["flow_run"] - old["flow_run"] < latest["flow_run"]
