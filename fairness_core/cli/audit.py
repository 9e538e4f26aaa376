"""`fairness audit`"""

import argparse
from dataclasses import replace
from pathlib import Path

from fairness_core.cli.flags import add_audit_options, options_from
from fairness_core.data.digests import begin_digest

GATE_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_audit_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.data:
        # The imports below leave a core idle for about as long as a gigabyte takes to hash.
        begin_digest(Path(arguments.data))
    from fairness_core.api import audit
    from fairness_core.cli import terminal
    from fairness_core.report.gate import passes
    from fairness_core.report.gate_files import gate_section
    from fairness_core.report.outline import brief, sections

    with terminal.progress() as progress:
        result = audit(progress=progress, **options_from(arguments)).result
    terminal.show(brief(result))
    spec = result.spec
    for name, is_asked in (("drift", spec.baseline), ("drivers", spec.importances)):
        for section in sections(result, name) if is_asked else ():
            terminal.show(replace(section, blocks=section.blocks[:1]))
    if spec.gate or spec.check or spec.check_file or spec.profile or spec.rules:
        terminal.show(gate_section(result))
    return GATE_FAILED if spec.gate and not passes(result) else 0
