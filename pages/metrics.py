"""Metrics: the verdict, each attribute's gaps, and the analyses that look further."""

import streamlit as st

from fairness_core.engine.analyses import ANALYSES
from fairness_core.report.outline import sections
from fairness_core.report.skipped import why_not
from fairness_core.spec.options.statistics import StatisticsOptions
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw, plain
from fairness_core.ui.forms.columns import lacks_threshold
from fairness_core.ui.links import go_to, link_to
from fairness_core.ui.page import draw_sections, open_page

FURTHER = {
    "statistics": "",
    "training_data": "It needs training rows, or an outcome column.",
    "segments": "It needs a segment column or legitimate factors.",
    "comparison": "It needs a challenger: another model, score column or decision column.",
    "scan": "",
}
RULES = {"hiring": "Local Law 144 or the four-fifths rule", "credit": "US fair lending or FEAT"}

page = open_page("Metrics")
metrics = page.result()
verdict, *others = sections(metrics, "metrics")
if not page.saved and metrics.spec.threshold == 0.5 and lacks_threshold(Controls(page.workspace)):
    st.warning(
        "You gave no threshold, so 0.5 is assumed. The verdict may differ at the one that you really use."
    )
    link_to("data", "Set the threshold on the Data page")
draw(verdict)

# The first tab is the one that opens, so it is the attribute that decides the verdict.
others.sort(key=lambda section: section.blocks[0] != verdict.blocks[0])
for section, tab in zip(others, page.tabs("metrics tab", [section.title for section in others]), strict=True):
    if tab.open:
        with tab:
            # The attribute that decides the verdict would repeat its banner.
            draw(section.blocks[1:] if section.blocks[0] == verdict.blocks[0] else section)

st.subheader("Look further", anchor=False)
rules = None if page.saved else RULES.get(metrics.spec.preset)
if rules and st.button(f"Set out the figures for {rules}", icon=":material/arrow_forward:", type="tertiary"):
    page.keep("checks tab", "Rule profile")
    go_to("checks")
page.remember("further", None)
name = st.pills(
    "Each is computed when you open it", list(FURTHER), format_func=ANALYSES.__getitem__, key="further"
)
if name:
    result = page.result(name)
    if found := sections(result, name):
        draw_sections(found)
    else:
        st.info(plain(why_not(result, name) or ("It was not run." if page.saved else FURTHER[name])))
        link_to("data", "Go to Data")
    if name in ("statistics", "scan") and not page.saved:
        controls = Controls(page.workspace)
        with controls.fold("Settings of the tests and the scan"):
            for option in StatisticsOptions.model_fields:
                controls.fitting(option)
