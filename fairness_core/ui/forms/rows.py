"""What the Data page reports back: the table as it was read, its rows accounted for, and the model's check."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from fairness_core.blocks import Section
from fairness_core.engine.memo import key_of
from fairness_core.engine.saved import SavedAudit
from fairness_core.errors import InputError, Problem, listed
from fairness_core.models import self_check
from fairness_core.report.outline import sections
from fairness_core.report.sections.model_check import model_check
from fairness_core.spec.options.reading import ReadingOptions
from fairness_core.spec.options.scoring import ScoringOptions
from fairness_core.ui import intake
from fairness_core.ui.choices import proposed
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw, draw_error, plain
from fairness_core.ui.facts import Facts
from fairness_core.ui.forms.files import reading
from fairness_core.ui.page import Page, draw_sections

PREVIEW_ROWS = 100
PREVIEW_COLUMNS = 200
_READING = {*ReadingOptions.model_fields, "id"}


def table(page: Page, controls: Controls) -> Facts:
    """Reads the rows, proposes roles for a new file and shows a preview. Stops if they cannot be read."""
    workspace = page.workspace
    spec, preview, options = workspace.draft_spec, st.container(), st.container()
    try:
        auditor = workspace.auditor
        key = f"table {key_of(spec, _READING)}"
        frame = page.compute(key, lambda _: auditor.table(spec).frame, "Reading the table", keep=False)
    except InputError as error:
        with options:
            reading(controls, [], is_needed=not all(map(_is_sheet, error.problems)))
        with preview:
            explain(error, controls)
        st.stop()
    if workspace.state.needs_proposal:
        with workspace.editing() as state:
            state.options, state.needs_proposal = proposed(spec, state.options, frame), False
    with options:
        reading(controls, list(frame.columns))
    with preview:
        corner = frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
        st.dataframe(corner, height=178, hide_index=True, row_height=28, placeholder="")
        shown = f" The first {PREVIEW_ROWS} are shown." if len(frame) > PREVIEW_ROWS else ""
        st.caption(f"{len(frame):,} rows of {frame.shape[1]:,} columns were read.{shown}")
    if workspace.facts is None or workspace.facts.frame is not frame:
        workspace.facts = Facts(frame)
    return workspace.facts


def account(page: Page, controls: Controls, frame: pd.DataFrame) -> None:
    try:
        result = page.result()
    except InputError as error:
        explain(error, controls)
        _model_check(page, frame)
        st.stop()
    draw_sections(sections(result, "data"))
    _model_check(page, frame)


def explain(error: InputError, controls: Controls) -> None:
    """A question that is still to be answered is no mistake, so it is not shown as one."""
    for problem in error.problems:
        if _is_sheet(problem) and not controls.get(str(problem.option)):
            st.info(plain(f"{problem.text} {problem.remedy}"), icon=":material/help:")
            continue
        controls.point_out(problem)
        if problem.option == "positive_is" and not controls.get("positive_is"):
            st.info(
                f"{'One question is left' if len(error.problems) == 1 else 'Still to answer'}: "
                "is the positive value good or bad news for the person? "
                "It is never guessed, because a wrong guess would name the wrong group as worse off.",
                icon=":material/help:",
            )
            continue
        fold = controls.folds.get(problem.option or "")
        remedy = f"{problem.remedy} Look under “{fold}”." if fold else problem.remedy
        draw_error(InputError.of([replace(problem, remedy=remedy)]))


def _is_sheet(problem: Problem) -> bool:
    return (problem.option or "").endswith("sheet")


def reopened(page: Page, saved: SavedAudit) -> None:
    workspace = page.workspace
    st.info(
        "Every page shows the results that were saved, and nothing is recomputed.", icon=":material/lock:"
    )
    loses = " It replaces the files and choices that you had before." if workspace.file("data") else ""
    needs = _to_upload_again(saved)
    with st.container(horizontal=True):
        if st.button("Close the saved audit"):
            workspace.remove(*workspace.uploads("saved"))
            st.rerun()
        with st.popover("Work on from here"):
            st.write(
                f"This takes over its choices and notes{' and rows' * bool(saved.tables)}. {plain(needs)}{loses}"
            )
            if st.button("Continue", type="primary"):
                intake.continue_saved(workspace, saved)
                st.rerun()
    draw_sections(sections(saved.result, "data"))


def _to_upload_again(saved: SavedAudit) -> str:
    inputs = saved.result.provenance["inputs"]
    absent = [source["name"] for source in inputs if source["role"] not in saved.tables]
    return f"Upload {listed(absent, quote=False)} again." if absent else ""


def _model_check(page: Page, frame: pd.DataFrame) -> None:
    if not page.workspace.has_model:
        return
    auditor, spec = page.workspace.auditor, page.workspace.draft_spec
    if spec.score or spec.decision:
        st.caption(
            "The file's own score or decision is audited, and the model supplies what is absent. "
            "To audit the model alone, clear Score and Decision above."
        )
    fold = st.expander("Check what the model supports", key="model check", on_change="rerun")
    if not fold.open:
        return

    def checked(_: object) -> Section:
        model = auditor.model(spec)
        assert model is not None
        return model_check(model, self_check(model, frame))

    with fold:
        key = f"model check {key_of(spec, {*_READING, *ScoringOptions.model_fields})}"
        draw(page.compute(key, checked, "Trying the model"))
