"""Settings, shared by flags and pipeline files."""
