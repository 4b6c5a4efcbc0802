"""Every kind of model, by the name under which it is stored."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .kind import ModelKind

# Each is imported when it is first needed: a coin's SciPy would double the start-up of a classifier's commands.
MODEL_KINDS = {
    "classifier": "tallyflow.flows.kinds.classifier.kind:CLASSIFIER",
    "coin": "tallyflow.flows.kinds.coin.kind:COIN",
}


def kind_named(name: str) -> "ModelKind[Any, Any, Any]":
    return resolve_name(MODEL_KINDS[name])
