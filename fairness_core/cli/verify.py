"""`fairness verify`"""

import argparse
from pathlib import Path

from fairness_core.cli.flags import add_audit_options, options_from
from fairness_core.spec.audit_spec import NOT_RERUN, AuditSpec, option_detail

NO_LONGER_MATCHES = 3


def _callers_options() -> set[str]:
    return {name for name in AuditSpec.model_fields if option_detail(name, "operator_only")} - NOT_RERUN


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="A saved audit, or a JSON result.")
    add_audit_options(parser, leave_out=AuditSpec.model_fields.keys() - _callers_options())
    parser.usage = "%(prog)s FILE [--data FILE] [--model FILE] [options]"


def run(arguments: argparse.Namespace) -> int:
    from fairness_core.cli import terminal
    from fairness_core.data.reading import Source
    from fairness_core.engine.verify import verify
    from fairness_core.report.sections.verification import verification
    from fairness_core.spec.audit_spec import read_spec

    given = options_from(arguments)
    if "spec" in given:
        # The caller's spec says where things are. What is measured stays as it was stored.
        own = read_spec(given.pop("spec"))
        given = {name: own[name] for name in own.keys() & _callers_options()} | given
    with terminal.progress() as progress:
        found = verify(Source.of(arguments.file), given, progress)
    terminal.show(verification(found))
    return 0 if found.matches else NO_LONGER_MATCHES
