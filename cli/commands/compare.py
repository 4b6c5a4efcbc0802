"""The command that compares a coin's groups."""

from typing import Annotated

from pydantic import Field

from ...bayes_core.coin.compare import Comparison, compare_groups
from ...bayes_core.settings.base import Settings
from ...flows.present.as_json import groups, summary
from ...flows.versions.stored import load_model
from ...storage.database.database import Database
from ..flags import FLAT, Db, Json, Reference
from ..output.coins import MOST_LISTED, Picture, save_picture
from ..output.terminal import print_json, say, table


class Question(Settings):
    lower_is_better: bool = False
    """The best group is the one with the lowest rate, as for defects or churn."""
    baseline: str | None = None
    """Also give each group's lift over this one. Join several columns' values with commas."""
    level: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The probability inside each interval, if not the stored level."""
    plot: Picture | None = None
    """Draw the posteriors in this .png or .svg file."""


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
    database, question = Database(db), question or Question()
    model = load_model(database, name)
    coin = model.as_coin("`compare`")
    level = question.level or coin.level
    comparison = compare_groups(coin, question.lower_is_better, question.baseline, level)
    if question.plot is not None:
        from ...flows.kinds.coin.pictures import comparison_picture

        save_picture(database, comparison_picture(comparison), question.plot)
    if not as_json:
        _print(comparison, level)
        return
    figures = coin.interval(level)._asdict() | {
        "p_best": comparison.p_best,
        "expected_loss": comparison.expected_loss,
    }
    if (lift := comparison.lift) is not None:
        figures |= {
            "lift": lift.median,
            "lift_lower": lift.lower,
            "lift_upper": lift.upper,
            "p_better": lift.p_better,
        }
    verdict = {"lower_is_better": question.lower_is_better, "conclusion": comparison.conclusion}
    print_json(
        summary(model, with_groups=False) | {"level": level, "groups": groups(coin, **figures), **verdict}
    )


def _print(comparison: Comparison, level: float) -> None:
    coin, listed = comparison.coin, comparison.ranking[:MOST_LISTED]
    by, rates, (lower, upper) = (
        ", ".join(coin.layout.by),
        f".{coin.decimals(listed)}f",
        coin.interval(level),
    )
    say(f"Prior: {coin.prior.description}. Intervals hold {level * 100:g}%.")
    say()
    table(
        [by, "trials", "mean", "lower", "upper", "P(best)", "expected loss"],
        [
            [
                coin.label(i),
                int(coin.trials[i]),
                *(format(figure[i], rates) for figure in (coin.mean, lower, upper)),
                f"{comparison.p_best[i]:.4f}",
                f"{comparison.expected_loss[i]:.6f}",
            ]
            for i in listed
        ],
    )
    if len(listed) < len(coin):
        say(f"... the {len(listed)} likeliest to be best of {len(coin):,} groups. --json gives them all.")
    if (lift := comparison.lift) is not None:
        say()
        table(
            [by, f"lift over {coin.label(lift.baseline)}", "lower", "upper", "P(better)"],
            [
                [
                    coin.label(i),
                    *(f"{v[i]:+.2%}" for v in (lift.median, lift.lower, lift.upper)),
                    f"{lift.p_better[i]:.4f}",
                ]
                for i in listed
                if i != lift.baseline
            ],
        )
    say()
    say(comparison.conclusion)
