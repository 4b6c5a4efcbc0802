"""Tables in and out, and the models database."""
