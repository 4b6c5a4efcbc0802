"""Running a plain function as a Prefect task, which adds a name, a place in the UI and retries."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.runtime import task_run
from prefect.utilities.annotations import quote

from ....bayes_core.messages import printable
from ..retrying import may_pass

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _is_worth_retrying(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and may_pass(state.data)


TASK_OPTIONS: dict[str, Any] = {
    "cache_policy": NO_CACHE,  # only our own database can say what is done
    "persist_result": False,
    "retries": 2,
    "retry_delay_seconds": [2, 10],
    "retry_condition_fn": _is_worth_retrying,
}


def as_task(
    name: str, step: Callable[Arguments, Result], subject: str = "run"
) -> Callable[Arguments, Result]:
    """Each run of the task is named for its argument `subject`, as in `ingest churn`."""

    def run_name() -> str:
        given = task_run.get_parameters()[subject]
        value = (
            given.unquote() if isinstance(given, quote) else given
        )  # Prefect asks before and after it unquotes
        return f"{name} {printable(value.name)}"

    step_task: Any = task(name=name, task_run_name=run_name, **TASK_OPTIONS)(step)

    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        # Unless they are quoted, Prefect searches every count in them for futures.
        return step_task(*map(quote, arguments), **keywords)

    return call
