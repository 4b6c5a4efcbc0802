"""From settings and the files' headers to the columns that a model reads."""

from collections.abc import Sequence

import pyarrow as pa

from ...bayes_core.cells.values import fold
from ...bayes_core.coin.tally import CoinLayout
from ...bayes_core.columns.inference import as_declared
from ...bayes_core.columns.layout import Kind, Layout
from ...bayes_core.errors import TallyflowError
from ...bayes_core.limits import MAX_COLUMNS
from ...bayes_core.messages import suggestion
from ...bayes_core.settings.base import ModelSettings
from ...bayes_core.settings.classifier import ClassifierSettings
from ...bayes_core.settings.coin import CoinSettings
from ...storage.formats.reader import TableReader


def named_columns(settings: ModelSettings) -> list[str]:
    """The columns that every file must have come first."""
    if isinstance(settings, CoinSettings):
        return coin_layout(settings).read
    return [*_required(settings), *(name for names in _declarations(settings).values() for name in names)]


def coin_layout(settings: CoinSettings, table: TableReader | None = None) -> CoinLayout:
    """Columns are spelled as in `table`."""

    def spelled(name: str | None) -> str | None:
        return name and ((table and table.find(name)) or name)

    by = tuple(dict.fromkeys(spelled(name) or name for name in settings.by))
    outcome, successes, trials = map(spelled, (settings.outcome, settings.successes, settings.trials))
    layout = CoinLayout(by, outcome, settings.success, successes, trials, settings.case_sensitive)
    _refuse_two_roles(layout.read)
    return layout


def classifier_layout(
    settings: ClassifierSettings, tables: Sequence[TableReader]
) -> tuple[Layout, list[str]]:
    """The columns of all the files together, and the names of those whose kinds are still to be inferred."""
    fields: dict[str, pa.Field] = {}
    for table in tables:
        table.require(_required(settings))
        for field in table.schema:
            if fold(field.name) not in fields or pa.types.is_nested(field.type):
                fields[fold(field.name)] = field
    if len(fields) > MAX_COLUMNS:
        raise TallyflowError(
            f"The files have {len(fields):,} columns between them; the limit is {MAX_COLUMNS:,}."
        )
    declared: dict[str, Kind] = {}
    for kind, names in _declarations(settings).items():
        for name in names:
            if fold(name) not in fields:
                known = [field.name for field in fields.values()]
                raise tables[0].error(f"there is no column {name!r}. {suggestion(name, known)}")
            declared[fold(name)] = kind
    _refuse_two_roles(
        _required(settings) + [n for names in _declarations(settings).values() for n in set(names)]
    )

    target, *count_column = (fields.pop(fold(name)).name for name in _required(settings))
    is_sampled = settings.method == "auto"
    columns = [as_declared(field, declared.get(key), is_sampled) for key, field in fields.items()]
    layout = Layout(
        target, tuple(columns), next(iter(count_column), None), settings.case_sensitive, is_sampled
    )
    return layout, layout.names(Kind.EMPTY)


def _required(settings: ClassifierSettings) -> list[str]:
    return [settings.target] if settings.count_column is None else [settings.target, settings.count_column]


def _declarations(settings: ClassifierSettings) -> dict[Kind, tuple[str, ...]]:
    return {
        Kind.IGNORED: settings.ignore,
        Kind.CATEGORY: settings.category,
        Kind.NUMBER: settings.number,
        Kind.TEXT: settings.text,
        Kind.IDENTIFIER: settings.identifier,
    }


def _refuse_two_roles(names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if fold(name) in seen:
            raise TallyflowError(f"Column {name!r} is given two roles. Name it once.")
        seen.add(fold(name))
