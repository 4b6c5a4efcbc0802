"""The coin, as a kind of model."""
