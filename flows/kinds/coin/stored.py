"""A stored coin, and what is said of it."""

from typing import TYPE_CHECKING, Any

from ....bayes_core.coin.figures import Figures, group_rows
from ....bayes_core.coin.tally import CoinLayout, CoinTally
from ....bayes_core.messages import Note, Setting, counted
from ....bayes_core.settings.coin import CoinSettings
from ....configs.scoring import ScoreSettings
from ....storage.database.database import Database
from ...present.sql_query import ScoringQuery
from ...score.scorer import Scorer
from ...versions.stored import Fact, StoredModel
from .scorer import CoinScorer
from .sql import coin_sql

if TYPE_CHECKING:  # they import SciPy, which the commands that may meet a classifier should not wait for
    from ....bayes_core.coin.bayes_table import GridTable
    from ....bayes_core.coin.model import Coin

_CLASSIFIERS_ONLY = ("explain", "top", "min_confidence", "threshold", "positive")
_MOST_GROUPS_IN_WORDS = 10
_MOST_GROUPS_COMPARED = 1000
_RATE_DIGITS = 6


class StoredCoin(StoredModel["Coin"]):
    fitted: "Coin"

    kind = "coin"

    @property
    def layout(self) -> CoinLayout:
        return self.fitted.layout

    def grid(self) -> "GridTable | None":
        """Bayes' theorem at evenly spaced rates, if the version was trained with a grid."""
        from ....bayes_core.coin.bayes_table import grid_table

        settings = self.version.settings
        assert isinstance(settings, CoinSettings)
        return None if settings.grid is None else grid_table(self.fitted, settings.grid)

    def scorer(self, settings: ScoreSettings) -> Scorer:
        for name in _CLASSIFIERS_ONLY:
            if getattr(settings, name) not in (None, 0):
                raise self.wrong_kind(Setting(name), "classifier")
        return CoinScorer(self.fitted)

    def summary(self) -> dict[str, Any]:
        return self.summary_at(self.fitted.level, {})

    def summary_at(self, level: float, figures: Figures) -> dict[str, Any]:
        """With more `figures` for each group, among them the ends of intervals at another level."""
        groups = group_rows(self.fitted, **figures)
        return self.version_facts() | {
            "prior": self.fitted.prior.description,
            "level": level,
            "groups": groups,
        }

    def scoring_facts(self) -> dict[str, Any]:
        coin = self.fitted
        return {
            "unseen_group": {"mean": coin.prior_mean, "lower": coin.prior_lower, "upper": coin.prior_upper}
        }

    def scoring_sql(self, query: ScoringQuery, tally: CoinTally) -> dict[str, str]:
        return coin_sql(query, self.fitted, tally)

    def results_in_words(self) -> list[Note]:
        coin = self.fitted
        lines: list[Note] = [f"{counted(len(coin), 'group')}. Prior: {coin.prior.description}."]
        if len(coin) <= _MOST_GROUPS_IN_WORDS:
            for group in range(len(coin)):
                interval = f"{coin.lower[group]:.4f} to {coin.upper[group]:.4f}"
                lines.append(f"{coin.label(group)}: {coin.mean[group]:.4f} ({interval})")
        return lines

    def comparable_facts(self) -> dict[str, Fact]:
        coin = self.fitted
        facts = {"prior": Fact(coin.prior.description), "groups": Fact(len(coin))}
        if len(coin) <= _MOST_GROUPS_COMPARED:
            for group, mean in enumerate(coin.mean.tolist()):
                facts[f"rate of {coin.label(group)}"] = Fact(round(mean, _RATE_DIGITS))
        return facts

    def report_facts(self, database: Database, lower_is_better: bool) -> dict[str, Any]:
        from .report import coin_report  # matplotlib is slow to import

        return coin_report(self.fitted, lower_is_better)
