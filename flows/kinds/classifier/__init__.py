"""The classifier, as a kind of model."""
