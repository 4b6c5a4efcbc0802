"""Words and word pairs."""

import numpy as np
import pytest


def test_word_pairs_tell_apart_texts_with_the_same_words(fit, random):
    labels = random.choice(["glad", "sad"], 400)
    texts = np.where(labels == "glad", "Good, not bad", "Bad, not good")
    fitted = fit({"t": [f"{text} at all {random.integers(50)}" for text in texts], "y": labels}, t="text")
    new = {"t": ["not bad", None, "really NOT good"]}
    glad = fitted.probabilities(new)[0]
    assert glad[0] > 0.7 > glad[1] > 0.3 > glad[2]

    (term,) = fitted.model.terms
    rows, codes = term.lookups(fitted.read(new))
    assert sorted(term.spellings().take(codes[rows == 2]).to_pylist()) == ["", "good", "not", "not good"]
    assert term.table[codes[rows == 2]].sum(axis=0) == pytest.approx(term.evidence(fitted.read(new))[:, 2])
