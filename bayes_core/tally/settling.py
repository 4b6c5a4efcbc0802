"""Settling the columns' kinds. The verdict rests on all rows, never on where a value sits."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from ..columns.inference import infer
from ..columns.kinds.unused import EMPTY
from ..columns.layout import Column, Layout
from ..errors import NotANumberError, TallyflowError, TooManyValuesError
from .tally import Tally

# Counted as a number, a column is not fully profiled, so one verdict can lead to another.
_MOST_RECOUNTS = 2

Result = TypeVar("Result")


def settle_kinds(
    guess: Layout,
    undeclared: Collection[str],
    count: Callable[[Layout], Result],
    tally_of: Callable[[Result], Tally],
) -> tuple[Layout, Result]:
    """Count under the guess, and again if all the rows together say otherwise. Gives the last count."""

    def verdict(layout: Layout, result: Result) -> Layout:
        tally = tally_of(result)
        if tally.rows == 0:
            return guess
        return guess.with_columns(infer(name, tally.profile(name, layout)) for name in undeclared)

    layout = guess
    try:
        result = count(layout)
    except TallyflowError as error:
        if not _shows_a_wrong_guess(error, undeclared):
            raise
        unread = guess.with_columns(Column(name, EMPTY.name) for name in undeclared)
        survey = replace(unread, sampled=False)
        layout = verdict(survey, count(survey))
        result = count(layout)
    for _ in range(_MOST_RECOUNTS):
        settled = verdict(layout, result)
        if settled.kinds == layout.kinds:
            return settled, result
        layout = settled
        result = count(layout)
    return layout, result


def _shows_a_wrong_guess(error: TallyflowError, undeclared: Collection[str]) -> bool:
    cause = error.__cause__ or error  # a reader puts the file's name around it
    return isinstance(cause, NotANumberError | TooManyValuesError) and cause.column in undeclared
