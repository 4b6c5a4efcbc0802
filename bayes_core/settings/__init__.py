"""What a model is trained under. Flags, pipeline keys and Python keywords are all validated here."""
