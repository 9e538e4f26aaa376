"""Each analysis through the dashboard, and how quickly the pages answer a change."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from playwright.sync_api import Browser

from benchmarks.interfaces.browser import TimedVisitor, dashboard
from benchmarks.interfaces.shapes import Case
from benchmarks.timing import Cost, Ratio
from fairness_core.engine.analyses import ANALYSES
from tests.browser.driving import free_port, running

# The page that shows each analysis, then the button or tab that opens it.
ROUTES: dict[str, tuple[str, ...]] = {
    "metrics": ("Metrics",),
    **{
        name: ("Metrics", ANALYSES[name], "radio")
        for name in ("statistics", "training_data", "segments", "comparison", "scan")
    },
    "tradeoff": ("Trade-offs",),
    "mitigate": ("Mitigation",),
    "explain": ("Explain",),
    "proxies": ("Explain", "Proxies", "tab"),
    "reasons": ("Explain", "Reason codes", "tab"),
    "leave_one_out": ("Explain", "Leave one out", "tab"),
    "dependence": ("Explain", "Vary a feature", "tab"),
    "counterfactuals": ("Explain", "Swap the group", "tab"),
    "drift": ("Checks", "Drift", "tab"),
    "drivers": ("Checks", "Drivers", "tab"),
}
OTHER_PAGES = ("Data", "Fairness Tree", "Model card", "Report")
REDRAW_SECONDS = 0.5
SAMPLE_SECONDS = 3
_TRIVIAL_PAGE = """
import streamlit as st
st.title("Trivial")
st.write(st.radio("Answer", ["First", "Second"]))
"""


def through_dashboard(case: Case, analyses: Sequence[str]) -> dict[str, Cost]:
    """In the order of the work, so each time leaves out what an earlier page has done."""
    costs = {}
    with dashboard() as (browser, server):
        visitor = TimedVisitor(browser, server)
        costs["upload"] = visitor.bring(case)
        for name in (name for name in ROUTES if name in analyses):
            title, *control = ROUTES[name]
            if visitor.main.locator("h1").inner_text() != title:
                costs[name] = visitor.timed(visitor.go, title)
            if control:
                costs[name] = visitor.timed(visitor.click, *control)
        if set(ROUTES) <= set(analyses):
            costs |= {f"{title} page": visitor.timed(visitor.go, title) for title in OTHER_PAGES}
    return costs


def change_ratios(case: Case) -> Iterator[Ratio]:
    """The median of three changes, each to a value not seen before."""
    with dashboard() as (browser, server):
        trivial = _trivial_redraw(browser)
        visitor = TimedVisitor(browser, server)
        visitor.bring(case)
        changes: dict[str, tuple[str, Callable[..., None], Sequence[tuple[str, object]]]] = {
            "a threshold": (
                "Data",
                visitor.enter,
                [("Threshold", value) for value in ("0.45", "0.55", "0.6")],
            ),
            "a reference group": (
                "Data",
                visitor.pick,
                [("Reference group for region", f"Region {number}") for number in (2, 3, 4)],
            ),
            "a tree answer": (
                "Fairness Tree",
                visitor.tick,
                [(question, 1) for question in ("priority", "concern", "impact")],
            ),
            "the tolerance": (
                "Fairness Tree",
                visitor.enter,
                [("Largest difference", value) for value in ("0.03", "0.04", "0.06")],
            ),
        }
        allowed = max(3 * trivial, REDRAW_SECONDS)
        for what, (title, act, steps) in changes.items():
            visitor.go(title)
            seconds = median(visitor.timed(act, *step).seconds for step in steps)
            name = f"Changing {what}, {case.shape}, {case.rows:,} rows"
            yield Ratio(name, seconds, "a trivial page", trivial, round(allowed / trivial, 1))


def sample_ratios() -> Iterator[Ratio]:
    """On a machine that has never written the samples, then for a second visitor."""
    with (
        TemporaryDirectory() as cache,
        patch.dict(os.environ, XDG_CACHE_HOME=cache),
        dashboard() as (browser, server),
    ):
        for who in ("first ever", "again"):
            visitor = TimedVisitor(browser, server)
            drawn = visitor.timed(visitor.try_sample).seconds
            judged = visitor.page.evaluate("window.judged - window.pressed") / 1000
            yield Ratio(f"Try a sample, {who}: the verdict", judged, "the goal", SAMPLE_SECONDS, 1)
            yield Ratio(f"Try a sample, {who}: every chart", drawn, "the verdict", judged)


def _trivial_redraw(browser: Browser) -> float:
    port = free_port()
    settings = f"--server.port {port} --server.address 127.0.0.1 --server.headless true"
    words = f"-m streamlit run trivial.py {settings} --browser.gatherUsageStats false".split()
    with TemporaryDirectory() as folder:
        Path(folder, "trivial.py").write_text(_TRIVIAL_PAGE)
        with running([sys.executable, *words], port, Path(folder), os.environ) as server:
            visitor = TimedVisitor(browser, server)
            return median(visitor.timed(visitor.answer, word).seconds for word in ("Second", "First") * 3)
