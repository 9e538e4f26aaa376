"""The two thresholds that the user moves."""

import math
from collections.abc import Sequence

import streamlit as st

from fairness_core.report.sections.tradeoff.comparison import POINTS, Row, TradeOff
from fairness_core.ui.draw import plain
from fairness_core.ui.page import Page

SIDES = ("reference", "group")


def threshold_controls(page: Page, view: TradeOff, drawn: Sequence[float]) -> tuple[float, float]:
    """The reference's threshold and the group's. They start where they are today."""
    starts: dict[str, Row] = {"Today": view.comparison["current"]} | {
        POINTS[p]: row for p, row in view.points.items()
    }
    starts = {name: row for name, row in starts.items() if row["group_threshold"] is not None}
    marked = [float(row[f"{side}_threshold"]) for row in starts.values() for side in SIDES]
    low, high = min(*drawn, *marked), max(*drawn, *marked)
    digits = max(2 - math.floor(math.log10((high - low) / 2 or 1)), 0)
    step = 10.0**-digits
    low, high = math.floor(low / step) * step, (math.floor(high / step) + 1) * step
    own = view.comparison
    keys = {
        side: f"threshold {side} {own['attribute']} {own['group']} {own['reference']} {marked[0]} {low} {high}"
        for side in SIDES
    }

    def jump(row: Row) -> None:
        for side, key in keys.items():
            page.keep(key, float(row[f"{side}_threshold"]))

    values = []
    for (side, key), column in zip(keys.items(), st.columns(2, gap="large"), strict=True):
        values.append(page.remember(key, float(next(iter(starts.values()))[f"{side}_threshold"])))
        column.slider(
            plain(f"Threshold for {view.name(side)}"), low, high, step=step, format=f"%.{digits}f", key=key
        )
    with st.container(horizontal=True):
        for name, row in starts.items():
            st.button(name, on_click=jump, args=(row,), icon=":material/my_location:", type="tertiary")
    return values[0], values[1]
