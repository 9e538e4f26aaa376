"""`fairness review`"""

import argparse
import sys
from pathlib import Path

from fairness_core.cli.flags import add_options, options_from
from fairness_core.errors import InputError
from fairness_core.spec.review_spec import ReviewSpec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s (--data FILE [--text COL] | --text TEXT) [--output FILE ...] [options]"
    add_options(parser, ReviewSpec)
    parser.add_argument(
        "--write-templates",
        type=Path,
        metavar="FILE",
        help="Write the language model's instructions as a TOML file, to edit and give to --spec.",
    )


def run(arguments: argparse.Namespace) -> int:
    from fairness_core.cli import terminal
    from fairness_core.report.printable import one_line
    from fairness_core.report.sections.review import sections
    from fairness_core.reviewing import prepare_review

    if arguments.write_templates:
        _write_templates(arguments.write_templates.expanduser())
        return 0
    with terminal.progress() as progress:
        prepared = prepare_review(progress=progress, **options_from(arguments, ReviewSpec))
        if prepared.spec.train and not any(path.suffix.lower() == ".judge" for path in prepared.spec.output):
            raise InputError(
                "The trained judge would not be kept.", "Name a file that ends in .judge.", "output"
            )
        if prepared.plan.sending:
            print(one_line(prepared.plan.sending), file=sys.stderr)
        result = prepared.run(progress).result
    # With nowhere else to read them, the findings are printed too.
    for section in sections(result)[: 1 if prepared.spec.output else 2]:
        terminal.show(section)
    return 0


def _write_templates(path: Path) -> None:
    import tomli_w

    from fairness_core.content.endpoint.prompts import TEMPLATES
    from fairness_core.report.export import write_whole

    if path.exists():
        raise InputError(f"{path} exists, and may hold your edits.", "Choose another name.")
    write_whole(path, tomli_w.dumps({"version": 1, **TEMPLATES}, multiline_strings=True).encode())
