"""What is said about a classifier: its quality, its reasons, and drift."""
