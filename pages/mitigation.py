"""Mitigation: the options compared on rows that they did not see, and one of them to take away."""

from typing import Any

import streamlit as st

from fairness_core.analysis.mitigate.methods import METHODS
from fairness_core.blocks import Text
from fairness_core.report.sections.mitigate import closing, options_table
from fairness_core.report.sections.mitigate.advice import paragraphs
from fairness_core.report.sections.mitigate.frontier import frontier
from fairness_core.report.sections.mitigate.option import option_blocks
from fairness_core.report.sections.mitigate.record import record
from fairness_core.report.sections.mitigate.search import Search
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw
from fairness_core.ui.mitigating.downloads import take_away
from fairness_core.ui.mitigating.goal import has_levers, performance_controls, say_why_not
from fairness_core.ui.page import open_page

# A value that the spec refuses would stop this page before it drew the control that mends it.
SETTINGS: dict[str, dict[str, Any]] = {
    "max_loss": {"min_value": 0.0, "max_value": 1.0},
    "margin": {"min_value": 0.0, "max_value": 10.0, "step": 0.5},
    "strength": {"min_value": 0.01, "max_value": 1.0, "placeholder": "Search for it"},
    "reweigh_by": {},
}

page = open_page("Mitigation")
study = page.auditor.study(page.spec) if page.result() and page.auditor else None
controls = Controls(page.workspace)
settings, body = st.container(), st.container()

if study and not study.dataset.outcomes_only and has_levers(page):
    with (
        settings,
        controls.fold("Business terms and settings", "payoff", "performance", "drop", *SETTINGS),
    ):
        performance_controls(page, controls, page.result())
        for (name, limits), column in zip(SETTINGS.items(), st.columns(4), strict=True):
            with column:
                controls.fitting(name, **limits)
        methods, features = st.columns(2)
        with methods:
            titles = {"all": "Every method"} | {name: method.title for name, method in METHODS.items()}
            controls.many("mitigations", titles, titles, placeholder="The quick ones")
        with features:
            controls.many("drop", study.features, placeholder="Search for them")

with body:
    # A cancelled search stops the page here, and the quick comparison must still be within reach.
    way_back = st.empty()
    if page.auditor and page.spec.mitigations and not page.auditor.is_done("mitigate", page.spec):
        way_back.button("Back to the quick methods", on_click=lambda: page.change(mitigations=None))
    result = page.result("mitigate")
    way_back.empty()
    if study and study.dataset.outcomes_only and study.spec.task != "uplift":
        draw(
            Text(
                "There are no decisions to mitigate, but these rows can be prepared for training a model.",
                "finding",
            )
        )
        names = [own.name for own in study.dataset.attributes]
        attribute = page.choose("Attribute", "mitigate by", names, width=440)
        for method in ("reweigh", "correlation_remover")[study.spec.task == "regression" :]:
            st.subheader(METHODS[method].title, anchor=False)
            take_away(page, result, attribute, method, "Prepare the rows")
    elif "mitigate" not in result.analyses:
        say_why_not(result, "mitigate")
    else:
        details = result.details["mitigate"]
        with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
            attribute = page.choose("Attribute", "mitigate by", list(details["attributes"]), width=440)
            if study and study.spec.task in ("binary", "uplift") and not study.spec.top_fraction:
                controls.flag("hold_volume")
            if study and details["not_run"]:
                hint = "Adds the methods that refit many times, and more settings of the others. It can take minutes."
                st.button("Run every method", on_click=lambda: page.change(mitigations=["all"]), help=hint)
        search = Search(result, attribute)
        conclusion, *reasons = paragraphs(search)
        draw([Text(conclusion, "finding"), *map(Text, reasons)])
        draw([*search.doubts, frontier(search), options_table(search)])
        if search.methods:
            st.subheader("One option in full", anchor=False)
            order = sorted(search.methods, key=lambda method: method != (search.near_miss or search.leading))
            method = page.choose("Option", f"option by {attribute}", order, search.title, width=440)
            draw(option_blocks(search, method))
            take_away(page, result, attribute, method)
        draw([record(search), *closing(result)])
