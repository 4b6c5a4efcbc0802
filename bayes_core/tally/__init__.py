"""Counting blocks into tallies, adding them up, and folding the sum for a fit."""
