"""A stored classifier, and what is said of it."""

from dataclasses import asdict
from typing import Any

from ....bayes_core.columns.layout import Layout
from ....bayes_core.columns.registry import COLUMN_KINDS
from ....bayes_core.fitting import FittedClassifier
from ....bayes_core.messages import Message, Note, Setting, quoted
from ....bayes_core.settings.classifier import ClassifierSettings
from ....bayes_core.tally.folding import fold_tally
from ....bayes_core.tally.tally import Tally
from ....configs.scoring import ScoreSettings
from ....storage.database.database import Database
from ....storage.database.evaluations import latest_metrics
from ...present.sql_query import ScoringQuery
from ...score.scorer import Scorer
from ...versions.stored import Fact, StoredModel
from ...versions.summed import summed_tally
from .report import classifier_report
from .scorer import ClassifierScorer
from .sql import classifier_sql

_EVIDENCE_DIGITS = 4
_NOTABLE_BITS = 0.005  # every refit moves each column's evidence a little


class StoredClassifier(StoredModel[FittedClassifier]):
    kind = "classifier"

    @property
    def layout(self) -> Layout:
        return self.fitted.layout

    @property
    def settings(self) -> ClassifierSettings:
        assert isinstance(self.version.settings, ClassifierSettings)
        return self.version.settings

    def scorer(self, settings: ScoreSettings) -> Scorer:
        return ClassifierScorer(self.fitted, settings)

    def summary(self) -> dict[str, Any]:
        fitted = self.fitted
        bits = fitted.column_bits
        classes = zip(
            fitted.classifier.class_names, fitted.class_totals.tolist(), fitted.priors.tolist(), strict=True
        )
        ranked = sorted(
            self.layout.columns, key=lambda column: (not column.is_modelled, -bits.get(column.name, 0))
        )
        return self.version_facts() | {
            "target": self.layout.target,
            "classes": [{"class": name, "rows": rows, "prior": prior} for name, rows, prior in classes],
            "columns": [asdict(column) | {"evidence_bits": bits.get(column.name, 0.0)} for column in ranked],
            "estimate": None if fitted.assessment is None else asdict(fitted.assessment),
        }

    def scoring_facts(self) -> dict[str, Any]:
        model = self.fitted.classifier
        values = {
            name: vocabulary.spellings.to_pylist()
            for name, vocabulary in model.vocabularies.items()
            if not self.layout.modelled[name].is_split_into_words  # a text's words are in its term
        }
        return {
            "values": values,
            "bias": model.bias.tolist(),
            "terms": [term.as_json() for term in model.terms],
        }

    def scoring_sql(self, query: ScoringQuery, tally: Tally) -> dict[str, str]:
        return classifier_sql(query, self.fitted.classifier, tally)

    def results_in_words(self) -> list[Note]:
        lines: list[Note] = []
        for kind in COLUMN_KINDS.values():
            if names := self.layout.names(kind):
                fate = "" if names[0] in self.layout.modelled else ", left out"
                lines.append(f"{kind.name.capitalize()}{fate}: {quoted(names)}.")
        estimate = self.fitted.assessment
        if estimate is not None and estimate.log_loss is not None:
            lines.append(
                f"Held-out log loss {estimate.log_loss:.3f}, against {estimate.base_rate_log_loss:.3f} for the base "
                f"rate and {estimate.plain_log_loss:.3f} for plain."
            )
        return lines

    def warnings(self) -> list[Note]:
        estimate = self.fitted.assessment
        if estimate is None or not estimate.leaks:
            return []
        leak = Message(
            f"Possible leak: {quoted(estimate.leaks)} all but gives the target away. ",
            *("If that is known only after the outcome, leave it out with ", Setting("ignore"), ". "),
            *("If it tells whom a row is about, declare it with ", Setting("identifier"), "."),
        )
        return [leak]

    def comparable_facts(self) -> dict[str, Fact]:
        fitted = self.fitted
        facts = {}
        if fitted.assessment is not None and fitted.assessment.log_loss is not None:
            facts["held-out log loss"] = Fact(round(fitted.assessment.log_loss, _EVIDENCE_DIGITS))
        for name, rows in zip(fitted.classifier.class_names, fitted.class_totals.tolist(), strict=True):
            facts[f"rows of class {name}"] = Fact(rows)
        for name, kind in self.layout.kinds.items():
            facts[f"kind of {name}"] = Fact(kind)
        for name, vocabulary in fitted.classifier.vocabularies.items():
            facts[f"values of {name}"] = Fact(len(vocabulary))
        for name, bits in fitted.column_bits.items():
            facts[f"evidence of {name}"] = Fact(round(bits, _EVIDENCE_DIGITS), _NOTABLE_BITS)
        return facts

    def report_facts(self, database: Database, lower_is_better: bool) -> dict[str, Any]:
        tally = summed_tally(database, self)
        with database.reading() as connection:
            evaluated = latest_metrics(connection, self.version.id)
        return classifier_report(self.fitted, fold_tally(tally, self.layout), evaluated)
