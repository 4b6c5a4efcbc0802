"""The sample, made ready for fitting: distinct rows, their groups, and their splits."""
