"""Fitting the default method."""

from ..classifier import Classifier
from ..counts import Counts
from ..plain import fit_plain
from .assessment import Assessment


def fit_auto(counts: Counts) -> tuple[Classifier, Assessment]:
    return fit_plain(counts), Assessment()
