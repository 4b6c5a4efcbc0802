"""From sources to a version: ingest, fit, persist."""
