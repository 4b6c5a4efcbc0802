"""The numerics of many posteriors at once."""
