"""The tabs that put further questions to the model: reasons, refits, varied features and swaps."""

from dataclasses import replace

import streamlit as st

from fairness_core.analysis.explain.subject import Subject
from fairness_core.analysis.reasons import reason_codes
from fairness_core.analysis.study import Progress
from fairness_core.report.outline import sections
from fairness_core.report.sections import dependence as dependence_section
from fairness_core.report.sections import reasons as reasons_section
from fairness_core.report.writers import csv_bytes
from fairness_core.ui.controls import Controls
from fairness_core.ui.downloads import file_stem
from fairness_core.ui.draw import draw
from fairness_core.ui.explaining.choices import attributes, model_inputs, ran
from fairness_core.ui.links import link_to
from fairness_core.ui.page import Page, draw_sections

_MOST_WORDINGS = 60
_DIRECTIONS = {"favourable": "Favourable", "unfavourable": "Unfavourable"}


def reasons(page: Page) -> None:
    if page.auditor and page.spec.task in ("multiclass", "regression"):
        label = Subject.of(page.auditor.study(page.spec)).label
        question = "For the person, a higher amount is" if label is None else f"For the person, {label} is"
        Controls(page.workspace).answer("positive_is", _DIRECTIONS, label=question, horizontal=True)
    if not (result := ran(page, "reasons")):
        return
    finding = st.container()
    options = list(dict.fromkeys([reasons_section.most_uneven(result), *result.references]))
    first, *others = reasons_section.blocks(result, page.choose("By", "reasons attribute", options))
    with finding:
        draw(first)
    draw(others)
    auditor, spec = page.auditor, page.spec
    if auditor is None:
        return
    controls, wording = Controls(page.workspace), result.details["reasons"]["wording"]
    with controls.fold("Wording of the reasons", "reason_wording"):
        st.caption("Features that are given the same wording count as one reason.")
        columns = st.columns(2)
        for place, feature in enumerate(model_inputs(page)[:_MOST_WORDINGS]):
            with columns[place % 2]:
                controls.text(
                    ("reason_wording", feature), label=feature, placeholder=wording[feature], help=""
                )

    def work(progress: Progress) -> bytes:
        return csv_bytes(reason_codes(replace(auditor.study(spec), progress=progress)))

    key = f"reason codes {spec.model_dump_json()}"
    if st.session_state.get("reasons asked for") != key:
        label = "Work out the reasons for every adverse decision, to download"
        st.button(label, on_click=st.session_state.update, args=({"reasons asked for": key},))
        return
    content = page.compute(key, work, "Working out the reasons")
    page.download(
        "Reason codes (CSV)", lambda: content, f"{file_stem(result)}-reasons.csv", "text/csv", type="primary"
    )


def leave_one_out(page: Page) -> None:
    content = st.container()
    if not page.saved:
        controls = Controls(page.workspace)
        controls.many("leave_out", model_inputs(page), max_selections=20, placeholder="Choose others to try")
        if page.auditor and Subject.of(study := page.auditor.study(page.spec)).is_rejection:
            train = study.training()
            columns = (train or study.dataset).frame.columns
            controls.one("reject_outcome", columns, placeholder="The other column of TR, TN, CR and CN")
    with content:
        if result := ran(page, "leave_one_out"):
            draw_sections(sections(result, "leave_one_out"))
        elif not page.saved:
            link_to("data", "Go to Data")


def dependence(page: Page) -> None:
    left, right = st.columns(2)
    if not page.saved:
        with left:
            shown = {
                "label": "Features to vary",
                "placeholder": "The two most important",
                "max_selections": 2,
            }
            Controls(page.workspace).many("dependence", model_inputs(page), None, **shown)
    if not (result := ran(page, "dependence", "explain")):
        return
    with right:
        attribute = page.choose("By", "explain attribute", attributes(result))
    draw(dependence_section.partial(result, attribute))
    st.subheader("Shuffling a feature", anchor=False)
    skipped = [notice for notice in result.notices if notice.text.startswith("Permutation importance")]
    draw(dependence_section.permutation(result, attribute) or skipped)


def counterfactuals(page: Page) -> None:
    if result := ran(page, "counterfactuals"):
        draw_sections(sections(result, "counterfactuals"))
