"""TRANSITIONAL: it lives in storage/destinations/overwriting.py."""

from ...storage.destinations.overwriting import refuse_to_replace

__all__ = ["refuse_to_replace"]
