"""The finished classifier: one table for each column, and one for each set of columns that interact."""

from collections.abc import Sequence

import numpy as np

from ...kernels.arrays import Floats
from ...model.classifier import Classifier
from ...tally.folding import FoldedTally
from ...terms.term import Term
from ..features.space import FeatureSpace
from ..stages.fold_model import FoldFit
from .effects import Effects, centred, root_mean_square
from .interactions import interaction_terms
from .main_effects import main_effect_terms


def assemble(
    folded: FoldedTally, features: FeatureSpace, weighted_fits: Sequence[tuple[FoldFit, float]], bias: Floats
) -> Classifier:
    """The base rate, plus `bias`, plus each fit times its weight."""
    effects = Effects(weighted_fits, bias)
    interactions = interaction_terms(features, effects)  # first, since it adds to the main effects
    main_effects, bias = main_effect_terms(features, effects)
    terms: list[Term] = [*main_effects, *interactions]

    vocabularies = folded.vocabularies
    for text in features.texts:
        vocabularies[text.name] = text.vocabulary
        if text.name in effects.tables:
            table = centred(effects.tables[text.name])
            size = root_mean_square(table[: text.words], text.counts.sum(axis=1))
            terms.append(text.term(table, size))
    return Classifier(
        folded.layout, folded.classes, vocabularies, np.log(folded.class_shares) + bias, tuple(terms)
    )
