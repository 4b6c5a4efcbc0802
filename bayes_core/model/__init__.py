"""The classifier, its textbook fit, and its predictions."""
