"""A version outside Tallyflow: as JSON, or as SQL."""
