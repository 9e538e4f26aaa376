"""Fairness Tree: the answers that pick the metric, and the tolerance that it is held to."""

import streamlit as st

from fairness_core.errors import InputError
from fairness_core.report.outline import sections
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw
from fairness_core.ui.forms import judging, rows
from fairness_core.ui.links import link_to
from fairness_core.ui.page import draw_sections, open_page

page = open_page("Fairness Tree")

if page.saved:
    draw_sections(sections(page.saved.result, "tree"))
else:
    st.caption("No model can even out every metric at once. Your answers pick the one that it is judged on.")
    controls = Controls(page.workspace)
    asking, showing = st.columns(2, gap="large")
    result = problems = None
    with showing:
        try:
            result = page.result()
        except InputError as error:
            problems = error
    with asking:
        judging.ask(controls, result)
        st.subheader("Tolerance", anchor=False)
        judging.tolerance(controls, result)
        judging.own_metrics(controls, result)
    with showing:
        if problems:
            rows.explain(problems, controls)
            if any(problem.option not in controls.folds for problem in problems.problems):
                link_to("data", "Fix this on the Data page")
            st.stop()
        for section in sections(page.result(), "tree"):
            # The report repeats the answers, which here are alongside.
            draw([block for block in section.blocks if getattr(block, "title", "") != "Answers"])
