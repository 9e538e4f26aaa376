"""The Checks page's tabs for drift and for each group's drivers."""

import streamlit as st

from fairness_core.report.outline import sections
from fairness_core.report.skipped import why_not
from fairness_core.ui.draw import plain
from fairness_core.ui.links import link_to
from fairness_core.ui.page import Page, draw_sections


def show_drift(page: Page) -> None:
    _show(page, "drift", "Upload a baseline on the Data page")


def show_drivers(page: Page) -> None:
    _show(page, "drivers", "Add a model, or choose the logged importances, on the Data page")


def _show(page: Page, analysis: str, remedy: str) -> None:
    result = page.result(analysis)
    if found := sections(result, analysis):
        draw_sections(found)
        return
    st.info(plain(why_not(result, analysis) or "This was not part of the saved audit."))
    if not page.saved:
        link_to("data", remedy)
