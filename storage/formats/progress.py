"""Telling whoever watches how far the reading has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Called with a file's name, the rows read of it, and about how many it has.
watcher: ContextVar[Callable[[str, int, int | None], None]] = ContextVar("watcher", default=lambda *_: None)


@contextmanager
def unwatched() -> Iterator[None]:
    token = watcher.set(lambda *_: None)
    try:
        yield
    finally:
        watcher.reset(token)
