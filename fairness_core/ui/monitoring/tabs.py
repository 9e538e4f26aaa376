"""One monitor's trends, alerts, runs and settings."""

from functools import partial

import streamlit as st

from fairness_core.errors import InputError
from fairness_core.monitor.alerts import MAX_NOTE, acknowledge
from fairness_core.monitor.config import TOKEN_VARIABLE
from fairness_core.monitor.history import History
from fairness_core.monitor.history.tables import Alert
from fairness_core.monitor.views import standing as views
from fairness_core.monitor.views.reports import MOST_RUNS, PARTS, RunReport
from fairness_core.monitor.views.standing import Standing
from fairness_core.monitor.views.trends import METHOD, attributes, group_choices, trend_section
from fairness_core.ui import visitor
from fairness_core.ui.downloads import REPORTS
from fairness_core.ui.draw import draw, draw_error, plain
from fairness_core.ui.monitoring.forms import command, when_and_whom
from fairness_core.ui.page import Page, draw_sections

MOST_CLOSED = 20
_RUNS_IN_VIEW = 8


def trends(page: Page, _: History, standing: Standing) -> None:
    if not (names := attributes(standing)):
        st.info("There is nothing to draw until a batch has been read.")
        return
    page.remember_among(key := f"trend of {standing.monitor.name}", names)
    left, right = st.columns([2, 1])
    attribute, only = left.radio("Attribute", names, format_func=plain, key=key, horizontal=True), None
    if len(groups := group_choices(standing, attribute)) > 1:
        page.remember_among(key := f"{key} {attribute}", [None, *groups])
        only = right.selectbox(
            "One group, batch by batch", groups, index=None, key=key, placeholder="Choose a group"
        )
    draw([*trend_section(standing, attribute, only).blocks, METHOD])


def alerts(page: Page, history: History, standing: Standing) -> None:
    if not standing.open_alerts:
        st.info("No alert is open.")
    for alert in standing.open_alerts:
        with st.container(border=True):
            draw(views.alert_blocks(standing, alert))
            _acknowledging(page, history, alert)
    for alert in [alert for alert in standing.alerts if alert.closed][:MOST_CLOSED]:
        with st.expander(plain(f"Closed on {standing.when(alert.closed or alert.opened)}. {alert.title}")):
            draw(views.alert_blocks(standing, alert))


def runs(page: Page, history: History, standing: Standing) -> None:
    if not (every := standing.every_run):
        st.info("No batch has been read yet.")
        return
    draw(views.run_table(standing, every[-_RUNS_IN_VIEW:]))
    if earlier := every[-MOST_RUNS:-_RUNS_IN_VIEW]:
        with st.expander("Earlier runs"):
            draw(views.run_table(standing, earlier))
    by_label = {
        f"Run {run.id}: {run.batch.label}{' (superseded)' * run.superseded}": run for run in reversed(every)
    }
    # A new run takes the place of whichever was chosen before it.
    page.remember_among(key := f"run of {standing.monitor.name} {len(every)}", list(by_label))
    run = by_label[st.selectbox("Report of", list(by_label), key=key)]
    report = RunReport(history, standing, run)
    with st.container(horizontal=True):
        for extension in (".pdf", ".html", ".xlsx", ".json"):
            title, kind = REPORTS[extension]
            page.download(
                title,
                partial(report.exported, extension),
                f"{standing.monitor.name}-run-{run.id}{extension}",
                kind,
            )
    part = "summary"
    if report.result:
        page.remember("run part", part)
        part = st.radio(
            "Part",
            list(PARTS),
            format_func=PARTS.__getitem__,
            key="run part",
            horizontal=True,
            label_visibility="collapsed",
        )
    draw_sections(report.sections(part))


def settings(page: Page, history: History, standing: Standing) -> None:
    monitor = standing.monitor
    draw(views.settings_blocks(standing))
    st.subheader("Run it from elsewhere", anchor=False)
    st.caption(
        f"Schedules, retries and this call need the scheduler, started with {plain(TOKEN_VARIABLE)} set for the call:"
    )
    st.code(command("serve", history.config), language=None, wrap_lines=True)
    st.code(history.config.curl_line(monitor.name), language=None, wrap_lines=True)
    st.subheader("Change it", anchor=False)
    # Keyed by its settings, so that a colleague's change is not hidden by what this visitor last saw.
    key = f"change {monitor.model_dump_json(include={'name', 'schedule', 'time_zone', 'targets', 'quiet_days'})}"
    changes = when_and_whom(page, history.config, key, monitor)
    with st.container(horizontal=True):
        is_saved = st.button("Save the changes")
        with st.popover("Remove this monitor", icon=":material/delete:", type="tertiary"):
            st.write("This deletes its runs and alerts, for everyone. It cannot be undone.")
            is_removed = st.button("Remove it now", type="primary")
    try:
        if is_saved:
            history.change(monitor.name, **changes)
        if is_removed:
            history.remove(monitor.name)
    except InputError as error:
        return draw_error(error)
    if is_saved or is_removed:
        st.rerun()
    return None


def _acknowledging(page: Page, history: History, alert: Alert) -> None:
    # A draft outlasts a look at the other tabs, and each saved note makes way for an empty one.
    notes = sum(event.kind == "acknowledged" for event in alert.events)
    page.remember(key := f"note {notes} of {alert.uid}", "")
    note = st.text_area(
        "Note",
        key=key,
        placeholder="What was found, and what is being done",
        max_chars=MAX_NOTE,
        height=68,
        # The click that ends the typing may be the one that closes this tab.
        on_change=lambda: page.keep(key, st.session_state[key]),
    )
    if st.button(
        "Add a note" if alert.acknowledged else "Acknowledge",
        key=f"acknowledge {alert.uid}",
        type="secondary" if alert.acknowledged else "primary",
    ):
        try:
            acknowledge(history, alert.id, note, visitor.signed_in_name())
        except InputError as error:
            draw_error(error)
        else:
            st.rerun()
