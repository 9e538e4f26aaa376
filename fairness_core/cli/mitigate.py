"""`fairness mitigate`"""

import argparse
from pathlib import Path

from fairness_core.cli.flags import add_audit_options, options_from
from fairness_core.errors import InputError
from fairness_core.spec.options.mitigation import METHOD_NAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        metavar="NAME",
        help=f"The method to fit: {', '.join(METHOD_NAMES)}. Without it, all are compared.",
    )
    parser.add_argument("--save", type=Path, metavar="FILE", help="Where to save the fitted mitigation.")
    parser.add_argument("--rule-table", type=Path, metavar="FILE", help="Also write its thresholds as CSV.")
    add_audit_options(parser, leave_out=("only", "skip", "gate"))


def run(arguments: argparse.Namespace) -> int:
    from fairness_core.api import Audit, input_files, prepare
    from fairness_core.blocks import Block, Section, Text
    from fairness_core.cli import terminal
    from fairness_core.cli.apply import refuse_overwriting
    from fairness_core.engine.auditor import Auditor
    from fairness_core.mitigating import as_compared, attribute_to_mitigate, fitted, method_named
    from fairness_core.report.export import write_whole
    from fairness_core.report.sections.mitigate import brief
    from fairness_core.report.sections.mitigate.option import rule_table
    from fairness_core.report.writers import csv_bytes

    if arguments.method is None and (arguments.save or arguments.rule_table):
        raise InputError("A mitigation can be saved only once it is named.", "Name the method.", "method")
    method = arguments.method and method_named(arguments.method)
    spec, inputs = prepare(**options_from(arguments))
    refuse_overwriting(
        [arguments.save, arguments.rule_table, *spec.output], [arguments.spec, *input_files(spec)]
    )
    auditor, blocks = Auditor(inputs), list[Block]()
    with terminal.progress() as progress:
        attribute = attribute_to_mitigate(auditor.study(spec)) if method else None
        asked = (
            {"mitigations": [method], "mitigate_by": attribute}
            if method
            else {"mitigations": spec.mitigations or ["all"]}
        )
        result = auditor.result(spec.changed(**asked), ["mitigate"], progress)
        if attribute:
            mitigation = fitted(auditor, as_compared(spec, result, attribute, method), method, progress)
            blocks += [Text(f"{mitigation!r}, fitted on all the rows: {mitigation.setting}.", "heading")]
            blocks += [*map(Text, mitigation.notes), *rule_table(mitigation.recipe.rule_rows())]
            if arguments.save:
                mitigation.save(arguments.save)
                blocks.append(Text(f"Saved to {arguments.save}."))
            if arguments.rule_table:
                write_whole(arguments.rule_table, csv_bytes(mitigation.rules))
    Audit(result).save(*spec.output)
    terminal.show(Section("mitigate", "Mitigation", [*brief(result, method), *blocks]))
    return 0
