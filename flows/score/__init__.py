"""From a version and new rows to scored files and metrics."""
