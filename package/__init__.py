"""Probabilities from tables of observations, on a schedule."""
