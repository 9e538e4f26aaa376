"""`fairness check-model`"""

import argparse

from fairness_core.cli.flags import add_audit_options, options_from
from fairness_core.errors import InputError
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.options.scoring import ScoringOptions

OPTIONS = {
    "data",
    "model",
    "task",
    "target",
    "id",
    *ReadingOptions.model_fields,
    *ScoringOptions.model_fields,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_audit_options(parser, leave_out=set(AuditSpec.model_fields) - OPTIONS)
    parser.usage = "%(prog)s [--spec FILE] [--data FILE] [--model FILE] [options]"


def run(arguments: argparse.Namespace) -> int:
    from fairness_core.api import prepare
    from fairness_core.cli import terminal
    from fairness_core.engine.loader import Loader
    from fairness_core.models import self_check
    from fairness_core.report.sections.model_check import model_check

    spec, inputs = prepare(**options_from(arguments))
    loader = Loader(inputs)
    model = loader.model(spec)
    if model is None:
        raise InputError("There is no model to check.", "Give a file, a command or an endpoint.", "model")
    with model:
        found = self_check(model, loader.table(spec).frame)
    terminal.show(model_check(model, found))
    for item in found:
        if item.essential and not item.works:
            raise InputError(
                f"The model cannot be audited as it is. {item.detail}", "Fix that, and check again."
            )
    return 0
