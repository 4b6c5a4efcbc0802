"""Fitting a classifier: a pure function of a folded tally and the settings."""

from dataclasses import dataclass

from .analysis.assessment import Assessment
from .columns.folded import Baseline
from .columns.layout import Layout
from .kernels.arrays import Floats, Ints
from .model.class_priors import stated_priors, with_priors
from .model.classifier import Classifier
from .model.plain import fit_plain
from .settings.classifier import ClassifierSettings
from .tally.folding import FoldedTally


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """A classifier with all that a version knows about it."""

    classifier: Classifier
    class_totals: Ints
    priors: Floats
    term_bits: tuple[float, ...]
    baselines: tuple[Baseline, ...]
    assessment: Assessment | None  # `plain` keeps no rows to hold out

    @property
    def layout(self) -> Layout:
        return self.classifier.layout

    @property
    def column_bits(self) -> dict[str, float]:
        """The evidence that each modelled column carries. A term of several columns is shared equally."""
        bits = dict.fromkeys(self.layout.modelled, 0.0)
        for term, carried in zip(self.classifier.terms, self.term_bits, strict=True):
            for column in term.columns:
                bits[column] += carried / len(term.columns)
        return bits


def fit_classifier(folded: FoldedTally, settings: ClassifierSettings) -> FittedClassifier:
    if settings.method == "plain":
        classifier = fit_plain(folded, settings.smoothing, settings.alpha)
        assessment = None
    else:
        from .auto.fit import fit_auto  # only now, since loading a model to score with has no use for it

        classifier, assessment = fit_auto(folded)

    marginals = {name: column.marginal() for name, column in folded.columns.items()}
    rows = int(folded.class_totals.sum())
    term_bits = tuple(term.bits(marginals, folded.class_shares, rows) for term in classifier.terms)
    baselines = tuple(column.baseline() for column in folded.columns.values())
    priors = stated_priors(classifier, folded.class_totals, settings.class_shares)
    if settings.class_shares:
        classifier = with_priors(classifier, folded.class_shares, priors)
    return FittedClassifier(classifier, folded.class_totals, priors, term_bits, baselines, assessment)
