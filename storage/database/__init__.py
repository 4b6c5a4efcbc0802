"""The models database."""
