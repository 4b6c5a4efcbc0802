"""What was edited in a model's job since it last made a current version.

Edits are told from what the job said then, not from the current version, so that a rollback is no edit.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...bayes_core.settings.base import ModelSettings
from ...configs.pipeline import TrainingJob
from ..kinds.registry import kind_named


@dataclass(frozen=True)
class Edits:
    statement: str  # what the job says now, to be stored with its next current version
    any: bool = False
    to_counting: Sequence[str] = ()  # the edited settings that change what a tally holds
    to_reading: bool = False
    for_fitting: Mapping[str, Any] = field(
        default_factory=dict
    )  # the job's settings that act on the sum alone

    @property
    def need_recount(self) -> bool:
        return bool(self.to_counting) or self.to_reading


def edits_of(
    job: TrainingJob, named_contents: Sequence[str], applied: str | None, current: ModelSettings | None
) -> Edits:
    """`named_contents` are the keys of the files that its settings name, and `applied` is an earlier statement.

    A model that a person trained has no statement, and its `current` settings stand in.
    """
    stated = job.settings.model_dump(mode="json")
    in_model = (current or job.settings).model_dump(mode="json")
    now = {"settings": stated, "reading": job.read_options.meaning, "prior_files": list(named_contents)}
    then = json.loads(applied) if applied else now | {"settings": in_model}
    # What a person has meanwhile trained in by hand needs no counting again.
    edited = {
        name
        for name, value in stated.items()
        if value not in (then["settings"].get(name), in_model.get(name))
    }
    fitting_only = kind_named(job.settings.model_kind).fitting_only
    return Edits(
        statement=json.dumps(now),
        any=now != then,
        to_counting=sorted(edited - fitting_only),
        to_reading=now["reading"] != then["reading"],
        for_fitting={name: getattr(job, name) for name in fitting_only},
    )
