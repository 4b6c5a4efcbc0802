"""A Prefect API to work against: the user's own if one is configured, and otherwise one that we start."""

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from ....bayes_core.errors import TallyflowError
from ....bayes_core.messages import Setting
from ...execution import lifeline
from ..project import Project

HOST = "127.0.0.1"
DEFAULT_PORT = 4200
_START_SECONDS = 180

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}

# A run takes about 47 KB, so a job that runs every minute levels off near 500 MB. Prefect keeps events as long.
_HISTORY = timedelta(days=7)
# Only for the server that we start, and a user's environment overrules them.
_FORGETTING = {
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs,orphans",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(int(_HISTORY.total_seconds())),
}


@dataclass(frozen=True)
class Server:
    address: str
    login: str | None  # None for the user's own


@contextmanager
def prefect_api(project: Project, with_ui: bool = False, port: int | None = None) -> Iterator[Server]:
    """Enter it before Prefect is first imported: that is when it reads its settings."""
    for name, value in NO_TELEMETRY.items():
        os.environ.setdefault(name, value)
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")  # we print our own summaries
    os.environ[lifeline.SUPERVISOR] = str(os.getpid())
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url:
        _require_reachable(settings.api.url)
        yield Server(_without_login(settings.ui_url or settings.api.url), None)
        return
    with ExitStack() as stack:
        home = project.state_folder / "serve" if with_ui else _home_for_one_run(project, stack)
        yield stack.enter_context(
            _own_server(home, _free_port(DEFAULT_PORT if port is None and with_ui else port), with_ui)
        )


def _home_for_one_run(project: Project, stack: ExitStack) -> Path:
    """A home that was used before starts faster, but two servers cannot share one."""
    try:
        stack.enter_context(FileLock(project.state_folder / "run.lock", timeout=0))
    except Timeout:
        return Path(stack.enter_context(TemporaryDirectory(prefix="tallyflow-")))
    return project.state_folder / "run"


@contextmanager
def _own_server(home: Path, port: int, with_ui: bool) -> Iterator[Server]:
    from prefect.context import SettingsContext, get_settings_context
    from prefect.settings import Settings

    home.mkdir(exist_ok=True)
    server = Server(f"http://{HOST}:{port}", _login(home))
    os.environ.update(NO_TELEMETRY)
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_API_URL=f"{server.address}/api",
        PREFECT_API_AUTH_STRING=str(server.login),
        NO_PROXY=",".join(filter(None, [os.environ.get("NO_PROXY") or os.environ.get("no_proxy"), HOST])),
    )
    os.environ["no_proxy"] = os.environ["NO_PROXY"]
    # Left to its defaults it takes requests from any web page, and its API can run code.
    own = {
        "PREFECT_SERVER_API_AUTH_STRING": str(server.login),
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"{server.address},http://localhost:{port}",
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home / 'prefect.db'}",
        "PREFECT_SERVER_DOCKET_URL": "memory://",  # in a shared queue, a user's server would take our deletions
        "PREFECT_SERVER_UI_ENABLED": str(with_ui).lower(),
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "500",  # or it loses task records at exit
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
    }
    command = [
        sys.executable,
        "-P",
        "-m",
        lifeline.__name__,
        "uvicorn",
        "--factory",
        "prefect.server.api.server:create_app",
    ]
    command += ["--host", HOST, "--port", str(port), "--no-access-log", "--timeout-graceful-shutdown", "3"]
    with (home / "server.log").open("wb") as log:
        process = subprocess.Popen(
            command,
            env=_FORGETTING | os.environ | own,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        with SettingsContext(profile=get_settings_context().profile, settings=Settings()):
            _wait_until_listening(process, port, home / "server.log")
            yield server
            _flush_records()
    finally:
        process.terminate()
        try:
            process.wait(15)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _login(home: Path) -> str:
    path = home / "login"
    if not path.exists() or not path.stat().st_size:
        path.touch(0o600)
        path.write_text(f"tallyflow:{secrets.token_urlsafe(18)}")
    return path.read_text()


def _free_port(port: int | None) -> int:
    try:
        with socket.create_server((HOST, port or 0)) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError):
        raise TallyflowError(
            f"Port {port} is in use, or not allowed. Choose another with ", Setting("port"), "."
        ) from None


def _wait_until_listening(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    """Uvicorn binds its port only once the application has started."""
    deadline = time.monotonic() + _START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.1)
    raise TallyflowError(f"Prefect's server did not start. Its log is {log}.")


def _flush_records() -> None:
    """Logs and events are sent in the background, and need the server to be up."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=10)
    EventsWorker.drain_all(timeout=10)


def _require_reachable(url: str) -> None:
    from httpx import HTTPError
    from prefect.client.orchestration import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello()
    except (HTTPError, RuntimeError) as error:
        raise TallyflowError(
            f"Your Prefect API at {_without_login(url)} does not answer ({type(error).__name__}). "
            "Start it or check its login, or unset PREFECT_API_URL to let Tallyflow start its own."
        ) from None


def _without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


@contextmanager
def only_server(project: Project) -> Iterator[None]:
    """Refuses a second `serve` of one pipeline."""
    lock = FileLock(project.state_folder / "serve.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise TallyflowError(f"{project.path} is already being served. Stop that `serve` first.") from None
    try:
        yield
    finally:
        lock.release()
