"""Describing a coin's groups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from cyclopts import Group, Parameter
from pydantic import AfterValidator, Field

from ...bayes_core.coin.figures import Figures, grid_rows, group_figures
from ...bayes_core.settings.base import Settings
from ...bayes_core.settings.coin import Level
from ...flows.kinds.coin.stored import StoredCoin
from ...flows.present.exports import write_document
from ...storage.database.database import Database
from .terminal import note, print_json, say, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...bayes_core.coin.bayes_table import GridTable
    from ...bayes_core.coin.model import Coin

MOST_LISTED_GROUPS = 30

_MOST_GROUPS_IN_DETAIL = 10_000  # in JSON, unless it is asked for
_MOST_GRID_ROWS = 1005
_TABLES = (
    ("successes", "trials", "mean", "lower", "upper"),
    ("p_above", "bayes_factor", "log_bayes_factor"),
    ("mode", "sd", "hdi_lower", "hdi_upper"),
    ("ml_rate", "wilson_lower", "wilson_upper"),
)
# Of the figures that are not rates.
_FORMATS = {
    "successes": ",",
    "trials": ",",
    "p_above": ".4f",
    "bayes_factor": ".4g",
    "log_bayes_factor": ".4g",
}


def _picture_file(path: Path) -> Path:
    if path.suffix.lower() not in (".png", ".svg"):
        raise ValueError(f"a picture is a .png or .svg file, not {path.name!r}.")
    return path


Picture = Annotated[Path, AfterValidator(_picture_file)]


@Parameter(group=Group("Showing a coin"))
class CoinView(Settings):
    details: bool = False
    """Also show the mode, standard deviation, highest-density interval and Wilson interval."""
    above: Annotated[float, Field(ge=0, le=1)] | None = None
    """Show the probability that the rate is above this."""
    against: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Show the Bayes factor against exactly this rate: 0.5 asks whether a coin is fair."""
    interval: Level | None = None
    """Show intervals of this probability, in place of the stored level."""
    plot: Picture | None = None
    """Draw the likelihood, prior and posterior in this .png or .svg file."""
    overwrite: bool = False
    """Replace the picture's file even if Tallyflow did not write it."""


def describe_coin(
    database: Database,
    model: StoredCoin,
    grid: "GridTable | None",
    view: CoinView,
    as_json: bool,
    more_facts: dict[str, Any],
) -> None:
    coin = model.fitted
    level = view.interval or coin.level
    in_detail = view.details or (as_json and len(coin) <= _MOST_GROUPS_IN_DETAIL)
    figures = group_figures(coin, level, view.above, view.against, in_detail)
    if as_json:
        facts = model.summary_at(level, figures) | more_facts
        print_json(facts if grid is None else facts | {"grid": grid_rows(coin, grid)})
    else:
        say_prior(coin, level)
        if grid is not None:
            _print_grid(coin, grid)
        _print_groups(coin, figures)
    if view.plot is not None:
        from ...flows.kinds.coin.pictures import bayes_picture

        save_picture(database, bayes_picture(coin), view.plot, view.overwrite)


def say_prior(coin: "Coin", level: float) -> None:
    say(f"Prior: {coin.prior.description}. Intervals hold {level * 100:g}%.")


def save_picture(database: Database, figure: "Figure", path: Path, overwrite: bool) -> None:
    from ...flows.kinds.coin.pictures import render

    picture = render(figure, "svg" if path.suffix.lower() == ".svg" else "png")
    write_document(database, path, picture, overwrite)
    note(f"Wrote {path}.")


def _print_groups(coin: "Coin", figures: Figures) -> None:
    listed = np.sort(np.argsort(-coin.trials, kind="stable")[:MOST_LISTED_GROUPS])
    rate_format = f".{coin.decimals(listed)}f"
    columns = {"successes": coin.successes, "trials": coin.trials, "mean": coin.mean} | figures

    def row(group: int, names: list[str]) -> list[str]:
        return [
            coin.label(group),
            *(format(columns[name][group], _FORMATS.get(name, rate_format)) for name in names),
        ]

    for possible_names in _TABLES:
        if names := [name for name in possible_names if name in columns]:
            say()
            table([", ".join(coin.layout.by) or "group", *names], [row(group, names) for group in listed])
    if len(listed) < len(coin):
        say(f"... the {len(listed)} largest of {len(coin):,} groups. --json and `sql` give them all.")


def _print_grid(coin: "Coin", grid: "GridTable") -> None:
    if len(grid.p) * len(coin) > _MOST_GRID_ROWS:
        say("The grid is too long to print. It is in the view coin_grids, and in --json.")
        return
    names = ["p", "prior", "likelihood", "posterior"]
    for group, own in enumerate(grid_rows(coin, grid)):
        say()
        table(names, zip(*(own[name] for name in names), strict=True), text_columns=0)
        say(f"Evidence for {coin.label(group)}: exp({own['log_evidence']:.6g}).")
