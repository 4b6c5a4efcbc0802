import json
import os
import signal
import uuid
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, settings

from support import COUNTS, environment_restored, read_csv, write
from tallyflow.cli.main import main
from tallyflow.flows.execution.own_process import tune_own_process
from tallyflow.flows.pipelines.prefect.server import NO_TELEMETRY

os.environ.update(NO_TELEMETRY)
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--as-command", action="store_true", help="tune the process as the command does: no pandas"
    )


def pytest_configure(config):
    if config.getoption("--as-command"):
        tune_own_process()


@pytest.fixture(scope="module", autouse=True)
def no_module_leaks_its_environment():
    environment = dict(os.environ)
    cores = pa.cpu_count()
    yield
    changed = {name for name, _ in environment.items() ^ os.environ.items()}
    assert changed <= {"PYTEST_CURRENT_TEST"}
    assert pa.cpu_count() == cores


@pytest.fixture(autouse=True)
def process_restored():
    """Commands that run in this process set variables and a signal handler, as they would in their own."""
    on_sigterm = signal.getsignal(signal.SIGTERM)
    with environment_restored():
        yield
    signal.signal(signal.SIGTERM, on_sigterm)


class Tallyflow:
    """The command line, in this process."""

    def __init__(self, capsys):
        self._capsys = capsys
        self.out = self.err = ""

    def code(self, *arguments):
        self._capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        self.out, self.err = self._capsys.readouterr()
        return code

    def __call__(self, *arguments):
        assert self.code(*arguments) == 0, self.err
        return self.out

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json"))

    def error(self, *arguments):
        assert self.code(*arguments) != 0, self.out
        return self.err

    def sql(self, query):
        return [tuple(row.values()) for row in self.json("sql", query)]

    def counts(self, model="m"):
        return sorted(self.sql(COUNTS.format(model)))

    def train(self, content, *flags, name="m", target="label"):
        return self.json(
            "train",
            write(f"{name}.csv", content),
            "--name",
            name,
            "--target",
            target,
            "--method",
            "plain",
            *flags,
        )

    def score(self, content, *flags, name="m"):
        self("score", name, write("new.csv", content), "--output", "scored.csv", *flags)
        return read_csv("scored.csv")


@pytest.fixture
def tf(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TALLYFLOW_DB", raising=False)
    return Tallyflow(capsys)


@pytest.fixture(scope="session")
def datasets():
    if "TALLYFLOW_DATASETS" not in os.environ:
        pytest.skip("TALLYFLOW_DATASETS does not name the folder of public tables")
    return Path(os.environ["TALLYFLOW_DATASETS"]).resolve()


@pytest.fixture
def postgres():
    """The URL of a new, empty database."""
    if (server := os.environ.get("TALLYFLOW_TEST_POSTGRES")) is None:
        pytest.skip("TALLYFLOW_TEST_POSTGRES does not name a PostgreSQL server")
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        yield f"{server.rpartition('/')[0]}/{name}"
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request, tf, monkeypatch):
    """Runs a test on each kind of database."""
    if request.param == "postgresql":
        monkeypatch.setenv("TALLYFLOW_DB", request.getfixturevalue("postgres"))
    return request.param
