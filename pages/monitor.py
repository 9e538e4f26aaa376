"""Monitor: each model's status, trends, runs and alerts, and a new monitor from the audit in hand."""

import shutil
from functools import partial

import streamlit as st

from fairness_core.analysis.study import Progress
from fairness_core.errors import counted
from fairness_core.monitor import sample
from fairness_core.monitor.config import load_config
from fairness_core.monitor.creating import create
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.delivery import deliver
from fairness_core.monitor.history import History
from fairness_core.monitor.running import Outcome, run_now
from fairness_core.monitor.views import standing as views
from fairness_core.monitor.views.reports import monitor_document
from fairness_core.monitor.views.standing import Standing
from fairness_core.report.writers import render
from fairness_core.ui.downloads import REPORTS
from fairness_core.ui.draw import draw, plain
from fairness_core.ui.monitoring import errands, forms, tabs
from fairness_core.ui.page import open_page

SAMPLE = "The sample"

page = open_page("Monitor", needs_audit=False)
workspace = page.workspace
config = load_config(workspace.settings.monitor_config)
# Each visitor has a sample of their own, which goes with the rest of their work.
sample_folder = workspace.folder / "sample-monitor"


def told(outcome: Outcome) -> str:
    if outcome.errors:
        return "The run failed. Its alert says why."
    return f"Recorded {counted(len(outcome.runs), 'run')}." if outcome.runs else "The source has nothing new."


def try_sample(progress: Progress) -> str:
    shutil.rmtree(sample_folder, ignore_errors=True)
    page.keep("monitor shown", SAMPLE)
    sample.create_sample(sample_folder, progress)
    return "The sample's first ten weeks have been read."


def run(history: History, name: str, progress: Progress) -> str:
    outcome = run_now(history, name, "dashboard", progress)
    deliver(history, patient=False)
    return told(outcome)


def make(monitor: Monitor, progress: Progress) -> str:
    uploads = {role: list(map(workspace.source, workspace.uploads(role))) for role in ("model", "rules")}
    create(history := History(config), monitor, {role: files for role, files in uploads.items() if files})
    page.keep("monitor shown", monitor.name)
    page.keep("monitor made", monitor.name)
    return run(history, monitor.name, progress)


def monitors() -> dict[str, tuple[History, Standing]]:
    found = {}
    for is_sample, own in ((False, config), (True, load_config(sample_folder / sample.CONFIG_FILE))):
        for entry in (history := History(own)).entries() if own.file.exists() else ():
            found[SAMPLE if is_sample else entry.name] = history, Standing.of(history, entry)
    return found


def show_monitors() -> None:
    found = monitors()
    if not found:
        st.write(
            "A model that passed in January can drift by June. A monitor repeats an audit on each new batch of "
            "decisions, keeps the trend, and raises an alert when a gap is surely outside tolerance."
        )
    if len(found) > 1:
        draw(views.overview([standing for _, standing in found.values()]))
    if found:
        show_monitor(found)
    if SAMPLE not in found and st.button("Try a sample monitor", type="secondary" if found else "primary"):
        errands.start(try_sample, "Reading ten weeks of loan decisions")
    if not found:
        st.subheader("Monitor your own model", anchor=False)
        if not config.sources:
            forms.explain_sources(config)
        st.write("With a source in place, audit one batch on the Data page, and open **New monitor** above.")


def show_monitor(found: dict[str, tuple[History, Standing]]) -> None:
    if (linked := st.query_params.pop("name", None)) in found:
        page.keep("monitor shown", linked)
    page.remember_among("monitor shown", list(found))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("Monitor", list(found), key="monitor shown")
        history, standing = found[name]
        if name != SAMPLE and st.button("Run now", icon=":material/play_arrow:", type="primary"):
            errands.start(partial(run, history, name), "Running the monitor")
        is_over = name == SAMPLE and len(sample.weeks_so_far(sample_folder)) >= sample.MOST_WEEKS
        if name == SAMPLE and st.button(
            "Next week's batch arrives", icon=":material/play_arrow:", type="primary", disabled=is_over
        ):
            errands.start(lambda progress: told(sample.next_week(history, progress)), "Reading the batch")
        pdf = f"{standing.monitor.name}-monitor.pdf"
        page.download(
            "Monitor report", lambda: render(monitor_document(standing), ".pdf"), pdf, REPORTS[".pdf"][1]
        )
    if name == SAMPLE:
        st.caption(
            "Weekly loan decisions, in which something breaks in the ninth week. Find it under Runs (Drift and "
            "Drivers), acknowledge the alert, then let two more weeks arrive."
        )
    draw([*views.status_blocks(standing), views.key_figures(standing)])
    parts = {"Trends": tabs.trends, "Alerts": tabs.alerts, "Runs": tabs.runs, "Settings": tabs.settings}
    for tab, show in zip(page.tabs("monitor part", list(parts)), parts.values(), strict=True):
        if tab.open:
            with tab:
                show(page, history, standing)


if said := errands.wait(page):
    st.toast(plain(said))
# A new key brings the first tab back: the browser does not hold on to a tab that was chosen from here.
watching, making = page.tabs(f"monitor tab {page.remember('monitor made', '')}", ["Monitors", "New monitor"])
if watching.open:
    with watching:
        show_monitors()
else:
    with making:
        if asked := forms.new_monitor(page, config):
            errands.start(partial(make, asked), "Trying the monitor on the latest batch")
