"""Describing a coin's groups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from cyclopts import Group, Parameter
from pydantic import AfterValidator, Field

from ...bayes_core.settings.base import Settings
from ...bayes_core.settings.coin import CoinSettings
from ...flows.present.as_json import groups, summary
from ...flows.present.overwriting import refuse_to_replace
from ...flows.versions.stored import StoredModel
from ...storage.database.database import Database
from ...storage.destinations.whole_file import write_whole
from .terminal import note, print_json, say, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ...bayes_core.coin.model import Coin

MOST_LISTED = 30
_LONGEST_GRID = 201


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
    interval: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Show intervals of this probability, in place of the stored level."""
    plot: Picture | None = None
    """Draw the likelihood, prior and posterior in this .png or .svg file."""


def describe_coin(
    database: Database, model: StoredModel, view: CoinView, as_json: bool, extra: dict[str, Any] | None = None
) -> None:
    coin, settings = model.as_coin("that option"), model.version.settings
    assert isinstance(settings, CoinSettings)
    level = view.interval or coin.level
    figures = _figures(coin, view, level, in_detail=view.details or (as_json and len(coin) <= 10_000))
    if as_json:
        facts = (
            summary(model, with_groups=False)
            | {"level": level, "groups": groups(coin, **figures)}
            | (extra or {})
        )
        print_json(facts | ({"grid": _grid(coin, settings.grid)} if settings.grid else {}))
    else:
        say(f"Prior: {coin.prior.description}. Intervals hold {level * 100:g}%.")
        if settings.grid:
            _print_grid(coin, settings.grid)
        _print_groups(coin, figures)
    if view.plot is not None:
        from ...flows.kinds.coin.pictures import bayes_picture

        save_picture(database, bayes_picture(coin), view.plot)


def save_picture(database: Database, figure: "Figure", path: Path) -> None:
    from ...flows.kinds.coin.pictures import render

    refuse_to_replace(database, [path])
    write_whole(path, render(figure, "svg" if path.suffix.lower() == ".svg" else "png"))
    note(f"Wrote {path}.")


def _figures(coin: "Coin", view: CoinView, level: float, in_detail: bool) -> dict[str, np.ndarray]:
    figures = coin.interval(level)._asdict()
    if view.above is not None:
        figures["p_above"] = coin.p_above(view.above)
    if view.against is not None:
        figures["log_bayes_factor"] = coin.log_bayes_factor(view.against)
        with np.errstate(over="ignore"):
            figures["bayes_factor"] = np.exp(figures["log_bayes_factor"])
    if in_detail:
        figures |= {"mode": coin.mode(), "sd": coin.sd()}
        figures |= zip(("hdi_lower", "hdi_upper"), coin.highest_density_interval(level), strict=True)
        figures |= zip(
            ("ml_rate", "wilson_lower", "wilson_upper"), coin.maximum_likelihood(level), strict=True
        )
    return figures


def _print_groups(coin: "Coin", figures: dict[str, np.ndarray]) -> None:
    listed = np.sort(np.argsort(-coin.trials, kind="stable")[:MOST_LISTED])
    rates = f".{coin.decimals(listed)}f"
    columns = {"successes": coin.successes, "trials": coin.trials, "mean": coin.mean} | figures
    formats = {
        "successes": ",",
        "trials": ",",
        "p_above": ".4f",
        "bayes_factor": ".4g",
        "log_bayes_factor": ".4g",
    }
    tables = [
        ("successes", "trials", "mean", "lower", "upper"),
        ("p_above", "bayes_factor", "log_bayes_factor"),
        ("mode", "sd", "hdi_lower", "hdi_upper"),
        ("ml_rate", "wilson_lower", "wilson_upper"),
    ]
    for names in ([name for name in names if name in columns] for names in tables):
        if names:
            say()
            rows = [
                [coin.label(i), *(format(columns[n][i], formats.get(n, rates)) for n in names)]
                for i in listed
            ]
            table([", ".join(coin.layout.by) or "group", *names], rows)
    if len(listed) < len(coin):
        say(f"... the {len(listed)} largest of {len(coin):,} groups. --json and `sql` give them all.")


def _grid(coin: "Coin", points: int) -> list[dict[str, Any]]:
    from ...bayes_core.coin.bayes_table import grid_table

    grid = grid_table(coin, points)
    shared = {"p": grid.p.tolist(), "prior": grid.prior.tolist()}
    parts = zip(grid.likelihood.tolist(), grid.posterior.tolist(), grid.log_evidence.tolist(), strict=True)
    return [
        {
            "group": coin.group(index),
            **shared,
            "likelihood": likelihood,
            "posterior": posterior,
            "log_evidence": evidence,
        }
        for index, (likelihood, posterior, evidence) in enumerate(parts)
    ]


def _print_grid(coin: "Coin", points: int) -> None:
    if points * len(coin) > 5 * _LONGEST_GRID:
        say("The grid is too long to print. It is in the view coin_grids, and in --json.")
        return
    names = ["p", "prior", "likelihood", "posterior"]
    for index, grid in enumerate(_grid(coin, points)):
        say()
        table(names, zip(*(grid[name] for name in names), strict=True), text_columns=0)
        say(f"Evidence for {coin.label(index)}: exp({grid['log_evidence']:.6g}).")
