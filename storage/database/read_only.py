"""Reading a SQLite file beside which nothing may be written."""

import os
import shutil
from pathlib import Path


def is_unwritable(path: Path) -> bool:
    """SQLite keeps its log beside the file, so the folder counts too."""
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def has_log_without_index(path: Path) -> bool:
    """As a backup may. SQLite reads a log through its index, and cannot build one here."""
    return log_of(path).exists() and not path.with_name(f"{path.name}-shm").exists()


def stamp(path: Path) -> tuple[int, int]:
    """It changes when the file is written to."""
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def copy_with_log(path: Path, folder: Path) -> Path:
    copy = folder / path.name
    shutil.copyfile(path, copy)
    if log_of(path).exists():
        shutil.copyfile(log_of(path), log_of(copy))
    return copy
