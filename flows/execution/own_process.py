"""Sparing a process of our own the start-up work that it has no use for."""

import gc
import sys


def start_lean(with_pandas: bool = False) -> None:
    """Call it before the heavy imports, and never in a user's process."""
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    if not with_pandas:
        sys.meta_path.insert(0, _WithoutPandas)


class _WithoutPandas:
    """Arrow imports pandas if it can, only to check that its arguments are not DataFrames."""

    @staticmethod
    def find_spec(fullname: str, path: object, target: object = None) -> None:
        if fullname == "pandas":
            raise ModuleNotFoundError("the command line runs without pandas", name=fullname)
