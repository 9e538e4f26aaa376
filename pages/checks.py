"""Checks: limits that a model must meet, a rule profile with its questions, and the gate for CI."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from fairness_core.checks.profiles import TREE_ANSWERS
from fairness_core.checks.running import VERDICT
from fairness_core.engine.analyses import CHECKS
from fairness_core.report.gate_files import gate_section, junit_bytes, summary_bytes
from fairness_core.report.sections import profile as profile_section
from fairness_core.report.sections.checks import check_sections
from fairness_core.spec.check_kinds import title_and_purpose
from fairness_core.ui.controls import Controls
from fairness_core.ui.downloads import file_stem
from fairness_core.ui.draw import draw
from fairness_core.ui.forms.checks import chosen_checks, new_check
from fairness_core.ui.forms.drift import show_drift, show_drivers
from fairness_core.ui.forms.profile import choose_profile, questions
from fairness_core.ui.page import open_page

page = open_page("Checks")
controls, saved = Controls(page.workspace), page.saved


# Each tab draws its controls before it asks for a result, so that a mistake can be undone.
def show_checks() -> None:
    results, editor, charts = (st.container() for _ in range(3))
    if not saved:
        with editor:
            metrics = page.result()
            st.subheader("Your checks", anchor=False)
            if "favourable_rate" in metrics.metrics:
                controls.flag("four_fifths")
            chosen_checks(controls, {name: metric.title for name, metric in metrics.metrics.items()})
            with st.container(border=True):
                new_check(page, controls, page.workspace.auditor.study(page.spec))
    with results:
        found = check_sections(page.result(CHECKS))
        draw(found[0].blocks[:2]) if found else st.info("This audit has no checks.")
    with charts:
        draw(found[0].blocks[2:] if found else [])


def show_profile() -> None:
    if not saved:
        choose_profile(page, controls)
    if not (profile := profile_section.profile_in(result := page.result(CHECKS))):
        st.info("A rule profile sets out the figures and questions of one regime. None is chosen.")
        return
    if saved:
        draw(profile_section.sections(result)[0])
        return
    if replaced := profile_section.replaced_options(result, profile):
        st.warning("Your choices on the Fairness Tree page replace this profile's metric or tolerance.")
        undone = dict.fromkeys([*replaced, *TREE_ANSWERS, "form", "max_difference"])
        st.button("Use the profile's", on_click=partial(page.change, **undone))
    if profile.ratios and profile.ratios.min_share:
        controls.flag("keep_small_groups")
    draw(profile_section.figures(result, profile))
    questions(controls, page.whole_result(), profile)
    draw(profile_section.provenance(result, profile))


def show_gate() -> None:
    outcome, settings = st.container(), st.container()
    if not saved:
        with settings:
            kinds = ["four_fifths", *(check.kind for check in page.spec.check)]
            titles = {VERDICT: "The verdict"} | {kind: title_and_purpose(kind)[0] for kind in kinds}
            titles |= {"decision_table": "Decision tables"} if page.workspace.uploads("rules") else {}
            controls.many("fail_on", titles, titles, placeholder="The verdict and every check")
            controls.flag("certain_only")
    with outcome:
        result = page.result(CHECKS)
        draw(gate_section(result))
    stem = file_stem(result)
    st.caption(
        "Download the spec from the Report page. In a CI job, this exits with status 1 if the gate fails:"
    )
    command = (
        f"fairness audit --spec {stem}.toml --only metrics --gate --junit junit.xml --summary summary.md"
    )
    st.code(command, language=None, wrap_lines=True)
    with st.container(horizontal=True):
        page.download("JUnit XML", partial(junit_bytes, result), "junit.xml", "application/xml")
        page.download("Pull-request summary", partial(summary_bytes, result), "summary.md", "text/markdown")


TABS: dict[str, Callable[[], None]] = {
    "Checks": show_checks,
    "Drift": partial(show_drift, page),
    "Drivers": partial(show_drivers, page),
    "Rule profile": show_profile,
    "Release gate": show_gate,
}
for show, tab in zip(TABS.values(), page.tabs("checks tab", list(TABS)), strict=True):
    if tab.open:
        with tab:
            show()
