"""The default method: weighted count tables whose probabilities can be trusted."""
