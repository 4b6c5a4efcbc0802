"""The entry point. Each command is imported only when it runs, so that --help is quick."""

import gc
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Group, Parameter

from ..flows.execution.own_process import tune_own_process

COMMANDS = {
    "Pipelines": {
        "init": ("pipelines", "Write an example pipeline with its data."),
        "run": ("pipelines", "Train and score once, as Prefect flows."),
        "serve": ("pipelines", "Train and score on schedules, with Prefect's UI."),
        "status": ("pipelines", "Each job's last run, waiting and failed files, and drift."),
    },
    "Training": {
        "train": ("training", "Train a classifier on exactly these files."),
        "coin": ("coin", "Estimate a yes/no rate, for each group."),
        "update": ("training", "Add files to a model."),
        "forget": ("training", "Take files out of a model."),
    },
    "Using a model": {
        "score": ("score", "Add probabilities to the rows of files."),
        "evaluate": ("evaluate", "Measure a classifier on labelled files."),
        "compare": ("compare", "Say which of a coin's groups is best."),
        "show": ("show", "Describe a version."),
        "report": ("report", "Write one HTML page about a version."),
        "export": ("export", "Write a version as JSON, or as SQL that scores a table."),
    },
    "The database": {
        "models": ("versions", "List the models."),
        "history": ("versions", "List a model's versions, with their metrics."),
        "diff": ("versions", "Say what changed between two versions."),
        "promote": ("versions", "Make a version current, or roll back."),
        "prune": ("versions", "Erase old versions."),
        "drop": ("versions", "Erase a model."),
        "sql": ("sql", "Run a read-only query."),
    },
}

_ENVIRONMENT = {
    "MIMALLOC_ARENA_RESERVE": "64MiB",  # Arrow's allocator would claim 1 GB of any memory cap
    "OPENBLAS_NUM_THREADS": "1",  # we use no more, and idle ones spin
    "PYTHONSAFEPATH": "1",  # the processes that we start import nothing from a folder of data
}


def build_app(arguments: Sequence[str]) -> App:
    app = App(
        name="tallyflow",
        help="Probabilities from tables of observations, on a schedule.",
        version=_version,
        default_parameter=Parameter(negative=False, json_list=False, json_dict=False, show_default=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for title, commands in COMMANDS.items():
        group = Group.create_ordered(title)
        for place, (name, (module, summary)) in enumerate(commands.items()):
            # A summary would hide the command's own, longer help.
            brief = None if name in arguments[:1] else summary
            app.command(
                f"{__package__}.commands.{module}:{name}", name=name, help=brief, group=group, sort_key=place
            )
    app.register_install_completion_command()
    other = Group.create_ordered("Other")
    for flag in ("--help", "--version", "--install-completion"):
        app[flag].group = other
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return build_app(arguments)(arguments, exit_on_error=False, print_error=False) or 0
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (CycloptsError, ValueError, OSError, MemoryError) as error:
        from .output.mistakes import report

        return report(error)


def launch() -> int:
    """`main` in a process of its own, where start-up is most of a small job's time."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    tune_own_process(with_pandas=sys.argv[1:2] in (["run"], ["serve"]))
    try:
        return main()
    finally:
        gc.freeze()


def _version() -> str:
    from importlib.metadata import version

    return version("tallyflow")
