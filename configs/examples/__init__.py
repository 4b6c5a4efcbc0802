"""The example pipelines that `tallyflow init` writes."""
