"""Tuning for a process of our own: a command, or one that it starts. Never for a library user's."""

import gc
import sys

_ALLOCATIONS_BETWEEN_COLLECTIONS = 250_000  # more than a command's imports make, none of them garbage
_LARGEST_REUSED_BYTES = 1 << 24


def tune_own_process(with_pandas: bool = False) -> None:
    """Call it before the heavy imports."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    # Once one block this large is freed, glibc keeps smaller ones for reuse (see M_MMAP_THRESHOLD in mallopt(3)).
    # Left alone, it gives every temporary array fresh pages, which takes longer than the counting.
    bytes(_LARGEST_REUSED_BYTES)
    if not with_pandas:
        sys.meta_path.insert(0, _WithoutPandas)


class _WithoutPandas:
    """Arrow imports pandas if it can, only to check that its arguments are not DataFrames."""

    @staticmethod
    def find_spec(fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("the command line runs without pandas", name=fullname)
