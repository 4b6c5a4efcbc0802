"""The command that compares a coin's groups."""

from typing import Annotated

from ...bayes_core.coin.compare import Comparison, Lift, compare_groups
from ...bayes_core.coin.figures import comparison_figures
from ...bayes_core.coin.model import Coin
from ...bayes_core.errors import TallyflowError
from ...bayes_core.settings.base import Settings
from ...bayes_core.settings.coin import Level
from ...flows.kinds.coin.stored import StoredCoin
from ...flows.versions.stored import load_model
from ...storage.database.database import Database
from ..flags import FLAT, Db, Json, Reference
from ..output.coins import MOST_LISTED_GROUPS, Picture, save_picture, say_prior
from ..output.terminal import print_json, say, table


class Question(Settings):
    lower_is_better: bool = False
    """The best group is the one with the lowest rate, as for defects or churn."""
    baseline: str | None = None
    """Also give each group's lift over this one. Join several columns' values with commas."""
    level: Level | None = None
    """The probability inside each interval, if not the stored level."""
    plot: Picture | None = None
    """Draw the posteriors in this .png or .svg file."""
    overwrite: bool = False
    """Replace the picture's file even if Tallyflow did not write it."""


def compare(
    name: Reference,
    /,
    *,
    question: Annotated[Question | None, FLAT] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say which of a coin's groups is best, and what choosing each would cost.

    Example: `tallyflow compare signup --baseline control`
    """
    database = Database(db)
    question = question or Question()
    model = load_model(database, name).require(StoredCoin, "`compare`")
    coin = model.fitted
    if not coin.layout.by:
        raise TallyflowError(
            "This coin has one group, so there is nothing to compare. Train it with --by COL."
        )
    level = question.level or coin.level
    comparison = compare_groups(coin, question.lower_is_better, question.baseline, level)
    if question.plot is not None:
        from ...flows.kinds.coin.pictures import comparison_picture

        save_picture(database, comparison_picture(comparison), question.plot, question.overwrite)
    if not as_json:
        _print(comparison, level)
        return
    facts = model.summary_at(level, comparison_figures(comparison, level))
    print_json(facts | {"lower_is_better": question.lower_is_better, "conclusion": comparison.conclusion})


def _print(comparison: Comparison, level: float) -> None:
    coin = comparison.coin
    listed = comparison.ranking[:MOST_LISTED_GROUPS]
    say_prior(coin, level)
    say()
    _print_chances(comparison, listed, level)
    if len(listed) < len(coin):
        say(f"... the {len(listed)} likeliest to be best of {len(coin):,} groups. --json gives them all.")
    if comparison.lift is not None:
        say()
        _print_lifts(coin, comparison.lift, listed)
    say()
    say(comparison.conclusion)


def _print_chances(comparison: Comparison, listed: list[int], level: float) -> None:
    coin = comparison.coin
    rate_format = f".{coin.decimals(listed)}f"
    lower, upper = coin.interval(level)
    rows = []
    for group in listed:
        rates = [format(figure[group], rate_format) for figure in (coin.mean, lower, upper)]
        chances = [f"{comparison.p_best[group]:.4f}", f"{comparison.expected_loss[group]:.6f}"]
        rows.append([coin.label(group), int(coin.trials[group]), *rates, *chances])
    table([", ".join(coin.layout.by), "trials", "mean", "lower", "upper", "P(best)", "expected loss"], rows)


def _print_lifts(coin: Coin, lift: Lift, listed: list[int]) -> None:
    rows = []
    for group in listed:
        if group != lift.baseline:
            lifts = [f"{figure[group]:+.2%}" for figure in (lift.median, lift.lower, lift.upper)]
            rows.append([coin.label(group), *lifts, f"{lift.p_better[group]:.4f}"])
    table(
        [", ".join(coin.layout.by), f"lift over {coin.label(lift.baseline)}", "lower", "upper", "P(better)"],
        rows,
    )
