"""No process outlives the command that started it, even if that is killed outright."""

import os
import runpy
import sys
import threading
import time

import psutil

SUPERVISOR = "TALLYFLOW_SUPERVISOR"


def exit_with_supervisor(pid: int | None = None) -> None:
    """Our writes are atomic, so stopping at any point is safe. By default the environment names the process."""
    pid = pid or int(os.environ.get(SUPERVISOR, os.getpid()))
    if pid != os.getpid():
        threading.Thread(target=_watch, args=[pid], daemon=True).start()


def _watch(pid: int) -> None:
    try:
        supervisor = psutil.Process(pid)
        while supervisor.is_running() and supervisor.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(1)


if __name__ == "__main__":  # `python -m ...lifeline MODULE ARGUMENT...` runs a module on a lifeline
    exit_with_supervisor()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
