"""The analyses that did not run, and why."""

from fairness_core.blocks import Notice
from fairness_core.engine.analyses import ANALYSES, requested, skip_notice
from fairness_core.engine.result import AuditResult


def why_not(result: AuditResult, name: str) -> str:
    """What one analysis needs. Empty if it ran, or was never asked for."""
    return result.skipped.get(name, "")


def not_run(result: AuditResult) -> dict[str, list[str]]:
    """Their titles, by reason. A reader must be able to tell what the spec left out, too."""
    # What a profile skips is in the stored spec already, whatever its file says now.
    asked = {*requested(result.spec.model_copy(update={"profile": None})), *result.analyses}
    by_reason: dict[str, list[str]] = {}
    for name, title in ANALYSES.items():
        if reason := why_not(result, name) or ("" if name in asked else "The spec leaves it out."):
            by_reason.setdefault(reason, []).append(title)
    return by_reason


def other_notices(result: AuditResult) -> list[Notice]:
    skips = [skip_notice(name, why_not(result, name)) for name in ANALYSES]
    return [notice for notice in result.notices if notice not in skips]
