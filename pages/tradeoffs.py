"""Trade-offs: performance and the gap over two thresholds, and who gains or loses when they move."""

import streamlit as st

from fairness_core.analysis.tradeoff import pair_of, shown_surface, what_if
from fairness_core.report.sections.tradeoff import closing
from fairness_core.report.sections.tradeoff.comparison import TradeOff
from fairness_core.report.sections.tradeoff.contour import contour
from fairness_core.report.sections.tradeoff.trial import trial_blocks
from fairness_core.ui.controls import Controls
from fairness_core.ui.draw import draw
from fairness_core.ui.mitigating.goal import has_levers, performance_controls, say_why_not
from fairness_core.ui.mitigating.thresholds import threshold_controls
from fairness_core.ui.page import open_page

page = open_page("Trade-offs")
if page.auditor and has_levers(page):
    controls = Controls(page.workspace)
    with controls.fold("What to optimise", "performance", "payoff"):
        performance_controls(page, controls, page.result())
        controls.number("neutral_tolerance", step=0.001, min_value=0.0, width=220)

result = page.result("tradeoff")
if "tradeoff" not in result.analyses:
    say_why_not(result, "tradeoff")
else:
    views = {
        f"{own['attribute']}: {own['group']}": TradeOff(result, own)
        for own in result.details["tradeoff"]["comparisons"]
        if page.auditor or "surface" in own
    }
    titles = {key: f"{key} against {view.comparison['reference']}" for key, view in views.items()}
    view = views[page.choose("Comparison", "trade-off", list(titles), titles.__getitem__, width=440)]
    draw(view.finding())
    picture, surface, trial = st.container(), view.comparison.get("surface"), None
    if page.auditor:
        pair = pair_of(page.auditor.study(page.spec), view.comparison["attribute"], view.comparison["group"])
        surface = surface or shown_surface(pair)
        st.subheader("Try other thresholds", anchor=False)
        trial = what_if(pair, *threshold_controls(page, view, surface["thresholds"]))
        draw(trial_blocks(view, trial))
    assert surface is not None
    with picture:
        draw(contour(view, surface, trial))
    draw([*view.tables(), *closing(result)])
