"""Whole-array primitives, which know nothing of models."""
