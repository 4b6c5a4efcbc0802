"""The maths: tallies, naive Bayes, coins and metrics."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .estimator import NaiveBayes

__all__ = ["NaiveBayes"]


def __getattr__(name: str) -> Any:
    if name != "NaiveBayes":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from .estimator import NaiveBayes  # only now: scikit-learn is optional, and slow to import
    except ModuleNotFoundError as error:
        raise ImportError(
            "NaiveBayes needs scikit-learn: install Tallyflow with the `sklearn` extra."
        ) from error
    return NaiveBayes
