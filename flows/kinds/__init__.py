"""All that differs between a classifier and a coin, behind one interface."""
