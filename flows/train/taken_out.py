"""Keeping out the rows that a person took out of a model, in whatever file they come back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...bayes_core.identity.candidates import candidates_among
from ...bayes_core.identity.overlap import Overlap, have_same_rows, overlap_of, seems_to_hold, starts_alike
from ...bayes_core.identity.sketch import RowSketch
from ...bayes_core.messages import Choice, Message, Note, Setting
from ...storage.database.choices import Choices, Remains, Trace, name_digest
from ...storage.sources.counted_file import CountedFile
from ...storage.sources.source import Source
from .comparing import Comparer
from .policy import OverlapError, Policy


@dataclass
class Screened:
    allowed: dict[CountedFile, Source] = field(default_factory=dict)
    put_back: list[Trace] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    refusals: list[OverlapError] = field(default_factory=list)


def screen(
    arrivals: Mapping[CountedFile, Source],
    at_location: Mapping[str, Sequence[CountedFile]],
    choices: Choices,
    comparer: Comparer,
    policy: Policy,
) -> Screened:
    """A person's own command puts back what was only forgotten. What was erased needs their word."""
    if not choices.taken_out:
        return Screened(dict(arrivals))
    screened = Screened()
    suspects = _suspects(list(arrivals), choices, comparer)
    for file, source in arrivals.items():
        counted_here = [comparer.sketch(earlier) for earlier in at_location.get(file.location, [])[-1:]]
        is_allowed = True
        for trace in suspects[file]:
            remains = choices.remains.get(trace)
            shared = _shared(file, comparer.sketch(file), trace, remains)
            if shared is None or (remains and any(overlap_of(remains.sketch, own) for own in counted_here)):
                continue  # rows that stayed in the model through another file may go on staying
            is_erased = trace in choices.erased
            if policy.restore or not (is_erased or policy.is_unattended):
                screened.put_back.append(trace)
            elif is_allowed:
                is_allowed = _judge(file, comparer.sketch(file), remains, shared, is_erased, policy, screened)
        if is_allowed:
            screened.allowed[file] = source
    return screened


def _suspects(
    files: Sequence[CountedFile], choices: Choices, comparer: Comparer
) -> dict[CountedFile, list[Trace]]:
    """For each file, the traces with its bytes, its name, or some of its rows. Twins come first."""
    remains_of = choices.remains
    traces = list(remains_of)
    sketches = (remains.sketch for remains in remains_of.values())
    candidates = candidates_among(sketches, comparer.sketches(files), len(traces), len(files))
    by_name = {remains.name_digest: trace for trace, remains in remains_of.items()}
    suspects = {}
    for number, file in enumerate(files, len(traces)):
        found = [traces[place] for place in candidates.get(number, []) if place < len(traces)]
        found += choices.traces_of(file)
        if (namesake := by_name.get(name_digest(file))) is not None:
            found.append(namesake)
        checksum = comparer.sketch(file).checksum if found else 0
        others = {
            trace for trace in found if trace in remains_of and remains_of[trace].sketch.checksum != checksum
        }
        found.sort(key=others.__contains__)
        suspects[file] = list(dict.fromkeys(found))
    return suspects


def _shared(file: CountedFile, sketch: RowSketch, trace: Trace, remains: Remains | None) -> Overlap | None:
    if remains is None:
        return Overlap(file.row_count, is_exact=True)  # it has the same bytes
    if (
        remains.name_digest == name_digest(file)
        and remains.sketch.rows
        and starts_alike(sketch, remains.sketch)
    ):
        return Overlap(remains.sketch.rows, is_exact=True)
    return overlap_of(remains.sketch, sketch)


def _judge(
    file: CountedFile,
    sketch: RowSketch,
    remains: Remains | None,
    shared: Overlap,
    is_erased: bool,
    policy: Policy,
    screened: Screened,
) -> bool:
    """Whether the file may be counted. If not, `screened` is told why."""
    fate = "erased" if is_erased else "taken out"
    way_back = Message("`tallyflow update`", *([" with ", Setting("restore")] if is_erased else []))
    if remains is None or have_same_rows(sketch, remains.sketch):
        is_certain = remains is None or sketch.is_distinctive or remains.name_digest == name_digest(file)
        if is_certain or policy.duplicates == "skip":
            screened.notes.append(
                Message(f"{file.shown} is left out: its rows were {fate}. ", way_back, " puts them back.")
            )
        elif policy.duplicates is None:
            problem = Message(
                f"it has the same {shared} as a file that was {fate}. If it is a copy, pass ",
                Choice("duplicates", "skip"),
                "; if the same rows really happened again, pass ",
                Choice("duplicates", "count"),
                ".",
            )
            screened.refusals.append(OverlapError(file.location, problem))
        return not is_certain and policy.duplicates == "count"
    if not is_erased and not seems_to_hold(sketch, remains.sketch):
        return True  # a corrected file
    problem = Message(
        f"it has {shared} of a file that was {fate}, so none of it is added. Remove them, or count them again by ",
        way_back,
        ".",
    )
    if is_erased:
        screened.refusals.append(OverlapError(file.location, problem))
    else:
        screened.notes.append(Message(f"{file.shown}: ", problem))
    return False
