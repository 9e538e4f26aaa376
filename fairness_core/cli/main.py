"""The entry point: finds the command, runs it, and turns bad input into a message."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from fairness_core import __version__
from fairness_core.errors import InputError, NotApplicable

# Only the chosen command's module is imported, which keeps `fairness --help` instant.
COMMANDS = {
    "app": "Start the dashboard.",
    "audit": "Run an audit, print a summary and write reports.",
    "sample": "Write the sample data, specs and fitted models into a folder.",
    "mitigate": "Fit a mitigation and save it.",
    "apply": "Apply a saved mitigation to new rows.",
    "monitor": "Audit each new batch of a model's decisions, and raise alerts.",
    "review": "Review text, images or a document for bias.",
    "reasons": "Write the principal reasons for each adverse decision.",
    "card": "Write a model card.",
    "compare": "Set two model cards or saved audits side by side.",
    "verify": "Rerun a saved audit against its files, and say whether it still matches.",
    "check-model": "Say what a model supports.",
}
BAD_INPUT = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    # The libraries make very many objects and no garbage; searching them took a sixth of a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="fairness", description="Audit a model for unequal treatment.")
    parser.add_argument("--version", action="version", version=f"Fairness Workbench {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = import_module(f"fairness_core.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
    arguments = parser.parse_args(words or ["--help"])
    try:
        return int(module.run(arguments))
    except (InputError, NotApplicable) as error:
        from fairness_core.cli.terminal import show_error

        show_error(
            error if isinstance(error, InputError) else InputError(str(error), "Supply it and try again.")
        )
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
