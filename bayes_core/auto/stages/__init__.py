"""The models that are fitted on each split, from the simplest to the richest. `schedule.py` gives their order."""
