"""A version for people and other programs: summaries, reports and exports."""
