"""Report: the analyst's text, the downloads, and the saved audit."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from fairness_core.engine.analyses import ANALYSES
from fairness_core.engine.inputs import ROW_ROLES
from fairness_core.engine.saved import EXTENSION, saved_bytes
from fairness_core.report.export import exported
from fairness_core.report.outline import first_page
from fairness_core.ui.controls import Controls
from fairness_core.ui.downloads import REPORTS, file_stem, spec_toml
from fairness_core.ui.draw import draw
from fairness_core.ui.forms.report import report_form, with_latest_text
from fairness_core.ui.forms.verifying import verify_earlier
from fairness_core.ui.page import open_page

PAPERS = {"a4": "A4", "letter": "US Letter"}

page = open_page("Report")
workspace, saved = page.workspace, page.saved
controls = Controls(workspace)
st.caption("The report holds every page's findings, with the method and a fingerprint of each input.")
downloads, choices, keeping, preview = (st.container() for _ in range(4))

with choices:
    if not saved:
        report_form(page)
    paper, left_out, rows = st.columns([1, 2, 1.3], vertical_alignment="bottom")
    with paper:
        size = controls.one("paper", PAPERS, PAPERS)
    if not saved:
        with left_out:
            controls.many("skip", ANALYSES, ANALYSES, label="Analyses not to run", placeholder="None")
            if controls.get("only"):
                controls.many("only", ANALYSES, ANALYSES)
        with rows:
            controls.flag("row_details")

with downloads:
    result = page.whole_result()
result = replace(result, spec=result.spec.model_copy(update={"paper": size}))
stem = file_stem(result)


def options() -> dict[str, Any]:
    return saved.options if saved else workspace.state.options


def report(extension: str, layout: str = "workbench") -> bytes:
    latest = with_latest_text(page, result)
    return exported(replace(latest, spec=latest.spec.model_copy(update={"format": layout})), extension)


def saved_audit() -> bytes:
    tables = {role: source for role in ROW_ROLES if with_rows and (source := workspace.file(role))}
    latest = with_latest_text(page, result)
    kept = replace(latest, spec=latest.spec.model_copy(update={"row_details": with_rows}))
    return saved_bytes(kept, options(), tables)


with downloads, st.container(horizontal=True):
    for extension, (title, kind) in REPORTS.items():
        look = "primary" if extension == ".pdf" else "secondary"
        page.download(title, partial(report, extension), stem + extension, kind, type=look)
    if result.spec.task == "binary":
        make = partial(report, ".json", "modelop")
        page.download("ModelOp layout", make, f"{stem}-modelop.json", "application/json")

with keeping:
    saving, repeating = st.columns(2, border=True)
    with saving:
        st.markdown("**Keep it, or hand it to a colleague**")
        st.caption(
            "One file of choices, results and notes. Open it on the Data page. "
            "It never holds the model or a decision table."
        )
        with_rows = not saved and st.checkbox("Also include the rows, with their protected attributes")
        page.download("Saved audit", saved_audit, stem + EXTENSION, "application/octet-stream")
    with repeating:
        st.markdown("**Repeat it from the command line**")
        st.caption("Put the spec beside the files that you uploaded, and this gives the same numbers:")
        st.code(f"fairness audit --spec {stem}.toml", language=None, wrap_lines=True)
        operator = {} if saved else workspace.operator_options
        page.download(
            "Spec (TOML)", lambda: spec_toml(result, options(), operator), f"{stem}.toml", "application/toml"
        )
    with st.container(border=True):
        verify_earlier(page)

with preview:
    st.subheader("Its first page", anchor=False)
    draw(first_page(result))
