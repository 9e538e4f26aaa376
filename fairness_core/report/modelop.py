"""A result in the layout of ModelOp's bias monitor, for tools that already read it."""

from collections.abc import Iterable
from typing import Any

from fairness_core.checks.decision_tables.figures import (
    DISPARITIES,
    RATES,
    GroupFigures,
    group_figures,
    parity_figures,
)
from fairness_core.engine.result import AuditResult, plain
from fairness_core.errors import InputError

_PLACES = 4
_THRESHOLDS = {"min": 0.8, "max": 1.25}


def monitor_layout(result: AuditResult) -> dict[str, Any]:
    """A figure that is undefined, unbounded or not measured is None."""
    if result.spec.task != "binary":
        text = f"ModelOp's layout is for yes-or-no decisions, and this is a {result.spec.task} audit."
        raise InputError(text, "Use the usual layout.", "format")
    groups = {
        key: {name: round(value, _PLACES) for name, value in figures.items()}
        for key, figures in group_figures(result.tables).items()
    }
    tests = []
    for attribute, reference in result.references.items():
        gaps = {"thresholds": _THRESHOLDS, "values": _values(groups, attribute, DISPARITIES)}
        tests.append(_test("bias", attribute, reference) | gaps)
        tests.append(_test("group", attribute, None) | {"values": _values(groups, attribute, RATES)})
    return plain({**parity_figures(groups), "bias": tests})


def _test(kind: str, attribute: str, reference: str | None) -> dict[str, Any]:
    return {
        "test_name": f"Aequitas {kind.title()}",
        "test_category": "bias",
        "test_type": kind,
        "protected_class": attribute,
        "test_id": f"bias_{kind}_{attribute}",
        "reference_group": reference,
    }


def _values(groups: GroupFigures, attribute: str, names: Iterable[str]) -> list[dict[str, Any]]:
    return [
        {"attribute_name": attribute, "attribute_value": group, **{name: figures.get(name) for name in names}}
        for (own, group), figures in groups.items()
        if own == attribute
    ]
