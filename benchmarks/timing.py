"""Timing whole processes side by side."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile

TALLYFLOW = [str(Path(sys.executable).with_name("tallyflow"))]
PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]

# A child's peak memory starts at its parent's, so the measuring parent is a bare interpreter.
_MEASURE = """import os, sys
status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)[1:]
os.write(int(sys.argv[1]), str(usage.ru_maxrss).encode())
sys.exit(status != 0)"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


def time_once(command: Sequence[object]) -> Timing:
    with TemporaryFile() as peak:
        measured = [sys.executable, "-S", "-c", _MEASURE, str(peak.fileno()), *map(str, command)]
        started = time.perf_counter()
        result = subprocess.run(
            measured, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, pass_fds=[peak.fileno()], check=False
        )
        seconds = time.perf_counter() - started
        if result.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr.decode()}")
        return Timing(seconds, int(os.pread(peak.fileno(), 32, 0)) / 1024)


def race(
    title: str,
    commands: Mapping[str, Sequence[object]],
    repeats: int,
    before: Callable[[], object] = lambda: None,
) -> dict[str, Timing]:
    """Medians of runs that take turns, so that noise falls on all alike. Ratios are to the first command."""
    runs: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(repeats):
        for name, command in commands.items():
            before()
            runs[name].append(time_once(command))
    medians = {
        n: Timing(median(t.seconds for t in ts), max(t.megabytes for t in ts)) for n, ts in runs.items()
    }
    first = next(iter(medians.values())).seconds
    print(f"\n{title}")
    for name, timing in medians.items():
        print(
            f"  {name:34}{timing.seconds:8.2f} s{first / timing.seconds:8.2f}x{timing.megabytes:8.0f} MB",
            flush=True,
        )
    return medians


def remove_database(path: Path) -> None:
    """Or `train` would reuse the tallies of the run before."""
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()
