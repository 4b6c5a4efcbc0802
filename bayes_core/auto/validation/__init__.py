"""What rows that a model has not seen say about it: stacking weights, the choice of model, its estimate, leaks."""
