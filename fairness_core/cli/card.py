"""`fairness card`"""

import argparse
from pathlib import Path

from fairness_core.cli.flags import add_audit_options, options_from
from fairness_core.errors import InputError, listed

_FOR_A_STORED_CARD = {"card", "logo", "output", "paper"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="A saved audit, JSON result or card. Without one, the audit that the options describe is run.",
    )
    add_audit_options(parser, leave_out=("gate", "fail_on", "certain_only", "junit", "summary"))
    parser.usage = "%(prog)s [FILE | --spec FILE] [--card FIELD=TEXT ...] [--output FILE ...] [options]"


def run(arguments: argparse.Namespace) -> int:
    from fairness_core.api import prepare
    from fairness_core.cli import terminal
    from fairness_core.data.reading import Source
    from fairness_core.engine.card import ModelCard
    from fairness_core.engine.logo import logo_of
    from fairness_core.engine.scale.choice import auditor_for
    from fairness_core.engine.stored import open_card
    from fairness_core.report.card.single import card_sections
    from fairness_core.report.export import CARD_EXTENSIONS, check_destinations, exported_card, write_whole
    from fairness_core.spec.audit_spec import AuditSpec

    options = options_from(arguments)
    # A spec's own outputs are the audit's reports, which a card must not replace.
    own = AuditSpec.of(**{name: options.pop(name) for name in ("output", "card") if name in options})
    if arguments.file:
        if others := sorted(f"--{name.replace('_', '-')}" for name in options.keys() - _FOR_A_STORED_CARD):
            raise InputError(
                f"A stored audit cannot take {listed(others, quote=False)}.", "Give one or the other."
            )
        spec = AuditSpec.of(**options)
        check_destinations(own.output, [arguments.file], CARD_EXTENSIONS)
        card, logo = open_card(Source.of(arguments.file))
        logo = logo_of(spec) or logo
    else:
        spec, inputs = prepare(**options)
        files = [item.path for _, item in inputs.by_role() if isinstance(item, Source)]
        check_destinations(own.output, files, CARD_EXTENSIONS)
        logo = logo_of(spec)
        with terminal.progress() as progress, auditor_for(inputs, spec) as auditor:
            card = ModelCard.of(auditor.result(spec, progress=progress))
    card = card.model_copy(update={"written": card.written | own.card})
    for path in own.output:
        write_whole(path, exported_card(card, path.suffix.lower(), logo, spec.paper))
    for section in card_sections(card)[: 1 if own.output else None]:
        terminal.show(section)
    return 0
