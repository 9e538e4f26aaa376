"""What the tabs share."""

import streamlit as st

from fairness_core.engine.result import AuditResult
from fairness_core.report.skipped import why_not
from fairness_core.ui.draw import plain
from fairness_core.ui.page import Page


def ran(page: Page, name: str, *others: str) -> AuditResult | None:
    """The result with this analysis. If it does not apply, the page says what it needs."""
    result = page.result(*others, name)
    if name in result.analyses:
        return result
    st.info(plain(why_not(result, name) or "It was not part of this audit."))
    return None


def attributes(result: AuditResult) -> list[str]:
    """The one with the most serious gap first."""
    leads = [lead["attribute"] for lead in result.details.get("explain", {}).get("leads", [])]
    return list(dict.fromkeys([*leads, *result.references]))


def model_inputs(page: Page) -> list[str]:
    result = page.result("explain")
    table = result.table("importance")
    return list(table["feature"][table["importance"] > 0]) if len(table) else []
