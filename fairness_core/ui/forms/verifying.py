"""Verifying an earlier audit against the files in hand."""

import tempfile
from pathlib import Path

import streamlit as st

from fairness_core.analysis.study import Progress
from fairness_core.data.reading import Source
from fairness_core.engine.saved import EXTENSION
from fairness_core.engine.verify import Verification, verify_against
from fairness_core.errors import InputError
from fairness_core.report.sections.verification import verification
from fairness_core.ui.draw import draw, draw_error
from fairness_core.ui.page import Page


def verify_earlier(page: Page) -> None:
    st.markdown("**Verify an earlier audit**")
    if page.saved:
        st.caption(
            "Supply its files on the Data page, then come back to see whether its numbers still match."
        )
        return
    st.caption(
        "It is rerun with its own choices on the files now on the Data page, and every figure is compared. "
        "Your present choices do not change."
    )
    file = st.file_uploader(
        "A saved audit or a JSON result", (EXTENSION, "json"), key="verify", label_visibility="collapsed"
    )
    if file is None:
        return
    inputs, given = page.workspace.auditor.inputs, page.workspace.operator_options

    def work(progress: Progress) -> Verification:
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder) / "upload").write_bytes(file.getvalue())
            return verify_against(Source(file.name, path), inputs, given, progress)

    try:
        draw(verification(page.compute(f"verify {file.file_id}", work, "Rerunning it")))
    except InputError as error:
        draw_error(error)
