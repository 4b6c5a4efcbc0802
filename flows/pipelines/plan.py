"""What a run of a model's job will do. These are pure functions: they read no file and no database."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from ...bayes_core.errors import TallyflowError
from ...bayes_core.settings.base import ModelSettings
from ...configs.pipeline import TrainingJob
from ...configs.reading import ReadOptions
from ...storage.database.choices import Choices
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.source import Source
from ..train.changes import Changes
from ..train.policy import Policy
from .edits import Edits


@dataclass(frozen=True)
class CountAfresh:
    """Settle a new layout, and count these sources under it."""

    sources: Sequence[Source]
    policy: Policy | None  # None if overlaps among them were settled before


@dataclass(frozen=True)
class Revise:
    """Add and remove tallies under the current version's layout."""

    changes: Changes
    new_settings: ModelSettings | None = None
    new_reading: ReadOptions | None = None


Plan = CountAfresh | Revise | None  # None if there is nothing to do


def plan_run(
    job: TrainingJob,
    edits: Edits,
    current: ModelSettings | None,
    kept: Mapping[CountedFile, Source | None],
    changes: Changes,
) -> Plan:
    """`current` is the current version's settings, if there is one.

    `kept` are its files that stay. If the edits need a recount, each comes with its source, if that is unchanged.
    """
    if current is None:
        return CountAfresh(changes.added, policy_of(job)) if changes.added else None
    if edits.need_recount:
        unchanged = [source for source in kept.values() if source is not None]
        if len(unchanged) == len(kept):
            return CountAfresh([*unchanged, *changes.added], policy=None)
        if edits.to_counting:
            raise TallyflowError(
                f"Changing `{edits.to_counting[0]}` means counting every file again, and some are gone or "
                "changed. Undo the change, or start afresh with `tallyflow train` or a new name."
            )
        note = "Some counted files are gone, so the new read options apply to new files only."
        changes = replace(changes, notes=[*changes.notes, note])
    if edits.any:
        new_reading = job.read_options if edits.to_reading else None
        return Revise(changes, current.model_copy(update=edits.for_fitting), new_reading)
    return Revise(changes) if changes.added or changes.removed else None


def files_to_drop(
    name: str, job: TrainingJob, counted: Sequence[CountedFile], present: Collection[str], choices: Choices
) -> list[CountedFile]:
    """Of the counted files whose locations are no longer `present`, those that `history` says to drop."""
    gone = [file for file in counted if file.location not in present and not choices.wants(file)]
    if gone and job.history is None:
        raise history_needed(name, f"{gone[0].shown} is gone")
    return gone if job.history == "mirror" else []


def policy_of(job: TrainingJob) -> Policy:
    rewritten = job.rewritten or ("replace" if job.history == "mirror" else None)
    return Policy(job.duplicates, rewritten, accumulates=job.history == "accumulate", is_unattended=True)


def history_needed(name: str, event: str) -> TallyflowError:
    return TallyflowError(
        f'{event} since it was counted. Under [models.{name}], set history = "mirror" to make the model '
        'the files that match now, or history = "accumulate" to keep all that was ever counted.'
    )
