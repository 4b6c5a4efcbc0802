"""Stored versions: loading, comparing, promoting and pruning them."""
