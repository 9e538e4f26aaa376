"""`fairness reasons`"""

import argparse

from fairness_core.cli.flags import add_audit_options, options_from
from fairness_core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_audit_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from dataclasses import replace

    from fairness_core.analysis.reasons import reason_codes
    from fairness_core.api import prepare
    from fairness_core.blocks import Section, Text
    from fairness_core.cli import terminal
    from fairness_core.data.reading import Source
    from fairness_core.engine.auditor import Auditor
    from fairness_core.report.export import check_destinations, write_whole
    from fairness_core.report.writers import csv_bytes

    options = options_from(arguments)
    # A spec's own outputs are the audit's reports, which this must not overwrite.
    spec, inputs = prepare(**{**options, "output": options.get("output") or ()})
    if [path.suffix.lower() for path in spec.output] != [".csv"]:
        raise InputError("The reason codes need one file to go in.", "Name a .csv file.", "output")
    files = [item.path for _, item in inputs.by_role() if isinstance(item, Source)]
    check_destinations(spec.output, files, [".csv"])
    with terminal.progress() as progress:
        table = reason_codes(replace(Auditor(inputs).study(spec), progress=progress))
    write_whole(spec.output[0], csv_bytes(table))
    text = f"Wrote the reasons for {len(table):,} adverse decisions to {spec.output[0]}."
    notes = [
        Text(f"{count:,} with the note: {note}")
        for note, count in table["note"].value_counts().items()
        if note
    ]
    terminal.show(Section("reasons", "Reason codes", [Text(text, "finding"), *notes]))
    return 0
