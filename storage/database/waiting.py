"""Waiting for other processes aloud, and in Python, where Ctrl-C is heard."""

import logging
import math
import time
from collections.abc import Callable

_FIRST_PAUSE = 0.005  # seconds. Pauses double, since most waits are short
_LONGEST_PAUSE = 0.2
_SECONDS_IN_SILENCE = 2

_log = logging.getLogger("tallyflow")


def wait(attempt: Callable[[], str | None], seconds: float = math.inf) -> str | None:
    """Repeat an attempt, which names what stands in its way, until it gives None.

    Returns what is still in the way after `seconds`.
    """
    start = time.monotonic()
    pause = _FIRST_PAUSE
    announced = None
    while (obstacle := attempt()) is not None:
        waited = time.monotonic() - start
        if waited > seconds:
            return obstacle
        if waited > _SECONDS_IN_SILENCE and obstacle != announced:
            _log.warning("Waiting for %s.", obstacle)
            announced = obstacle
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return None
