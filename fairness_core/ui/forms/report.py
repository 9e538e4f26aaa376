"""The analyst's part of the report and of the model card."""

from dataclasses import replace
from typing import Any

import streamlit as st

from fairness_core.engine.logo import MAX_BYTES, as_option, logo_of, redrawn
from fairness_core.engine.result import AuditResult
from fairness_core.errors import InputError
from fairness_core.report.outline import CAN_BE_LEFT_OUT, CAN_TAKE_COMMENT, check_report
from fairness_core.report.sections.summary import MAX_COMMENT
from fairness_core.report.writing import ANSWERS, CARD_FIELDS, CONCLUSIONS
from fairness_core.spec.options.report import MAX_LINE, MAX_SIGNATORIES, ReportOptions
from fairness_core.spec.tree import questions
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw_error
from fairness_core.ui.page import Page

_PROMPTS = {
    "name": "What the model is called in your inventory",
    "version": "Such as 2.1",
    "owners": "Who answers for it, and how to reach them",
    "details": "What it predicts, how it was built, and when",
    "intended_use": "Who uses it, for which decisions, and what it must not be used for",
    "limits": "Where it is known to be weak, or has not been tested",
    "data": "Where the rows come from, the period that they cover, and who is missing",
    "ethical_considerations": "Who could be harmed, and how",
    "mitigations": "What is done about those risks",
}
_SHORT_FIELDS = ("name", "version", "owners")


def report_form(page: Page) -> None:
    controls = Controls(page.workspace)
    deciding, commenting, reasoning, looks = st.tabs(
        ["Conclusion", "Comments", "Reasons for your answers", "Title, logo and sections"]
    )
    with deciding:
        left, right = st.columns(2)
        with left:
            titles = {name: status.text for name, status in CONCLUSIONS.items()}
            controls.one("conclusion", titles, titles, placeholder="None yet")
            controls.prose("conclusion_reason")
        with right:
            controls.many("signatories", (), accept_new_options=True, max_selections=MAX_SIGNATORIES)
            controls.prose("accepted_tradeoffs")
    with commenting:
        _comments(page, controls)
    with reasoning:
        st.caption(
            "Say why you answered the Fairness Tree as you did. Each reason is printed under the answers."
        )
        asked = {question.option: question.text for question in questions(page.spec.preset)}
        columns = st.columns(2)
        for place, (name, title) in enumerate(ANSWERS.items()):
            with columns[place % 2]:
                controls.prose(("tree_reason", name), label=title, help=asked.get(name, ""), height=68)
    with looks:
        left, right = st.columns(2)
        with left:
            controls.text("report_title", max_chars=MAX_LINE, placeholder="Fairness audit")
            controls.many("omit", CAN_BE_LEFT_OUT, CAN_BE_LEFT_OUT, placeholder="None")
        with right:
            _logo(page)
    check_report(page.spec)


def card_form(page: Page) -> None:
    controls = Controls(page.workspace)
    columns = [*st.columns([2, 1, 3]), *(column for _ in range(3) for column in st.columns(2))]
    for column, (name, title) in zip(columns, CARD_FIELDS.items(), strict=True):
        shown: dict[str, Any] = {"label": title, "help": "", "placeholder": _PROMPTS[name]}
        with column:
            if name in _SHORT_FIELDS and "\n" not in (controls.get(("card", name)) or ""):
                controls.text(("card", name), **shown)
            else:
                controls.prose(("card", name), **shown)


def with_latest_text(page: Page, result: AuditResult) -> AuditResult:
    """A file is made after its button is pressed, and must hold what was typed a moment before."""
    if page.workspace.uploads("saved"):
        return result
    latest = page.workspace.spec
    texts = {name: getattr(latest, name) for name in ReportOptions.model_fields}
    return replace(result, spec=result.spec.model_copy(update=texts))


def _comments(page: Page, controls: Controls) -> None:
    comments = controls.get("comment") or {}
    page.remember("commenting on", "summary")
    # An uploaded spec may name a section that does not exist, and its comment must be removable.
    titles = CAN_TAKE_COMMENT | {key: key for key in comments if key not in CAN_TAKE_COMMENT}
    name = st.selectbox(
        "Section", list(titles), format_func=titles.__getitem__, key="commenting on", width=360
    )
    hint = f"Up to {MAX_COMMENT} characters are printed on page one; a longer comment follows the contents."
    placeholder = hint if name == "summary" else "It is printed under the section's finding."
    controls.prose(("comment", name), label="Comment", placeholder=placeholder)
    if comments:
        st.caption(
            f"Commented on: {', '.join(title for key, title in CAN_TAKE_COMMENT.items() if key in comments)}."
        )


def _logo(page: Page) -> None:
    def receive() -> None:
        # A new key empties the widget: from then on, the logo lives in the options alone.
        st.session_state["logos"] = count + 1
        try:
            if file := st.session_state[key]:
                page.change(logo_image=as_option(redrawn(file.read(MAX_BYTES + 1))))
        except InputError as error:
            st.session_state["logo error"] = error

    count = st.session_state.get("logos", 0)
    key = f"upload-logo-{count}"
    with st.container(key="file-logo"):
        st.file_uploader(
            "Logo", ("png", "jpg", "jpeg"), key=key, on_change=receive, max_upload_size=MAX_BYTES >> 20
        )
    if error := st.session_state.pop("logo error", None):
        draw_error(error)
    if page.spec.logo_image:
        st.button("Remove the logo", type="tertiary", on_click=lambda: page.change(logo_image=None))
        logo = as_option(logo_of(page.spec) or b"")
        st.html(f'<img alt="The logo" style="max-height: 4rem" src="data:image/png;base64,{logo}">')
