"""A classifier with all that a version knows about it."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from .analysis.assessment import Assessment
from .analysis.drift import Baseline, baselines_of
from .analysis.importance import term_bits
from .kernels.arrays import Floats, Ints
from .model.classifier import Classifier
from .model.plain import Smoothing, fit_plain
from .model.predictions import stated_priors, with_priors
from .tally.folding import FoldedTally
from .tally.tally import Tally


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    classifier: Classifier
    class_totals: Ints
    priors: Floats
    term_bits: tuple[float, ...]
    baselines: tuple[Baseline, ...]
    assessment: Assessment | None  # `plain` keeps no rows to hold out

    @property
    def column_bits(self) -> dict[str, float]:
        """The evidence that each column carries. A term of several columns is shared equally."""
        bits: dict[str, float] = defaultdict(float)
        for term, carried in zip(self.classifier.terms, self.term_bits, strict=True):
            for column in term.columns:
                bits[column] += carried / len(term.columns)
        return bits


def train(
    tally: Tally,
    counts: FoldedTally,
    method: Literal["auto", "plain"],
    smoothing: Smoothing,
    alpha: float,
    class_shares: Mapping[str, float],
) -> FittedClassifier:
    if method == "plain":
        classifier, assessment = fit_plain(counts, smoothing, alpha), None
    else:
        from .auto.fit import fit_auto

        classifier, assessment = fit_auto(counts)
    priors = stated_priors(classifier, counts.class_totals, class_shares)
    return FittedClassifier(
        with_priors(classifier, counts.class_totals, priors) if class_shares else classifier,
        counts.class_totals,
        priors,
        tuple(term_bits(term, counts) for term in classifier.terms),
        baselines_of(counts, {name: tally.profiles[name].filled for name in counts.texts}),
        assessment,
    )
