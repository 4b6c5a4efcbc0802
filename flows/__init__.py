"""The steps as plain functions, and the Prefect flows over them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import Model, load, save

__all__ = ["Model", "load", "save"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api  # only now, so that importing one step does not import them all

    return getattr(api, name)
