"""Making a monitor from the audit in hand, and changing one. A visitor chooses sources and targets only by name."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Any, get_args
from zoneinfo import available_timezones

import pandas as pd
import streamlit as st

from fairness_core.errors import InputError
from fairness_core.monitor import schedule
from fairness_core.monitor.config import Config
from fairness_core.monitor.creating import FROM_CONFIGURATION, kept_options
from fairness_core.monitor.definition import Monitor, Period
from fairness_core.monitor.views.standing import schedule_blocks
from fairness_core.spec.audit_spec import AuditSpec
from fairness_core.ui.choices import for_visitor
from fairness_core.ui.draw import draw, draw_error, plain
from fairness_core.ui.links import link_to
from fairness_core.ui.page import Page

_TIMES = [f"{hour:02}:{minute:02}" for hour in range(24) for minute in (0, 30)]
_HOW_OFTEN = {
    "": "Only on demand",
    "hourly": "Every hour",
    "daily": "Every day",
    "weekdays": "Every weekday",
    "weekly": "Every week",
    "monthly": "Every month",
    "cron": "By a cron expression",
}


def command(words: str, config: Config) -> str:
    """As it has to be typed: the dashboard may have been started from an environment that is not activated."""
    program = "fairness" if shutil.which("fairness") else str(Path(sys.executable).with_name("fairness"))
    return f"{shlex.quote(program)} monitor {words}{config.flag}"


def explain_sources(config: Config) -> None:
    st.write(
        "A monitor reads each new batch from a **source**: a file, folder, glob or SQL query. So that no visitor can "
        "reach into the server, sources are added by whoever runs it. On your own machine, that is you. "
        "In a terminal, with the folder that your batches are saved in:"
    )
    st.code(command("source loans path/to/folder", config), language=None, wrap_lines=True)
    st.caption(
        f"That writes to {plain(config.file)}, which also holds alert targets (webhook, email, Jira and ServiceNow; "
        "see docs/monitoring.md). No restart is needed."
    )
    st.button("Look again for sources", icon=":material/refresh:")


def new_monitor(page: Page, config: Config) -> Monitor | None:
    """The monitor that was asked for, when its button is pressed."""
    workspace = page.workspace
    if not config.sources:
        st.info("There is no source of batches yet.")
        explain_sources(config)
    if not workspace.uploads("data", "saved"):
        st.info("A monitor repeats an audit on each new batch. First audit one batch, or open a saved audit.")
        link_to("data", "Go to Data")
        return None
    result = page.result()
    if not config.sources:
        return None
    audited = result.provenance["inputs"][0]["name"]
    st.write(
        f"It repeats the choices and checks of your audit of {plain(audited)} on each batch. Those rows are not kept: "
        "drift is measured from the source's own baseline, or else from its first batch."
    )
    left, middle, right = st.columns(3)
    page.remember("monitor version", result.spec.card.get("version", ""))
    page.remember_among("monitor source", list(config.sources))
    page.remember("monitor name", st.session_state["monitor source"])
    fields: dict[str, Any] = {
        "name": left.text_input("Name", key="monitor name", max_chars=64).strip(),
        "model_version": middle.text_input("Model version", key="monitor version", max_chars=150).strip(),
        "source": right.selectbox("Source", list(config.sources), key="monitor source"),
        **_batching(page),
        **when_and_whom(page, config, "monitor", None),
    }
    if fields["schedule"]:
        st.caption(
            plain(f"Schedules are kept by the scheduler, which is started with: {command('serve', config)}")
        )
    with st.expander("Add another source"):
        explain_sources(config)
    if not st.button("Make the monitor and run it", type="primary"):
        return None
    try:
        return Monitor.of(**fields, options=_options(page))
    except InputError as error:
        draw_error(error)
        return None


def when_and_whom(page: Page, config: Config, key: str, monitor: Monitor | None) -> dict[str, Any]:
    """The schedule, with its next runs, and the alerts' settings. They start from `monitor`'s."""
    zones, targets = sorted(available_timezones()), list(config.targets)
    zone = monitor.time_zone if monitor and monitor.schedule else st.context.timezone
    page.remember(f"{key} often", "cron" if monitor and monitor.schedule else "" if monitor else "weekly")
    page.remember(f"{key} zone", zone if zone in zones else "UTC")
    first, second, third, fourth = st.columns(4)
    often = first.selectbox("Runs", list(_HOW_OFTEN), format_func=_HOW_OFTEN.__getitem__, key=f"{key} often")
    words = [often]
    if often == "cron":
        page.remember(f"{key} cron", (monitor and monitor.schedule) or "0 6 * * 1")
        words = [second.text_input("Cron expression", key=f"{key} cron", max_chars=200)]
    elif often in ("weekly", "monthly"):
        days = list(map(str.title, schedule.DAYS)) if often == "weekly" else [*map(str, range(1, 29)), "Last"]
        page.remember_among(f"{key} {often}", days)
        words.append(second.selectbox("Day", days, key=f"{key} {often}"))
    if often in ("daily", "weekdays", "weekly", "monthly"):
        page.remember(f"{key} time", "06:00")
        words.append(third.selectbox("Time", _TIMES, key=f"{key} time"))
    zone = fourth.selectbox("Time zone", zones, key=f"{key} zone")
    when = " ".join(words) if often else None
    try:
        draw(schedule_blocks(when and schedule.as_cron(when), zone))
    except InputError as error:
        draw_error(error)

    chosen = page.remember(f"{key} targets", list(monitor.targets) if monitor else [])
    st.session_state[f"{key} targets"] = [name for name in chosen if name in targets]
    page.remember(f"{key} quiet", monitor and monitor.quiet_days)
    left, right = st.columns(2)
    none = "Only shown on this page" if targets else "No alert target is configured: only shown on this page"
    return {
        "schedule": when,
        "time_zone": zone,
        "targets": left.multiselect("Send alerts to", targets, key=f"{key} targets", placeholder=none),
        "quiet_days": right.number_input(
            "Alert after this many days with no new data",
            min_value=0.01,
            max_value=3660.0,
            value=None,
            step=1.0,
            format="%g",
            key=f"{key} quiet",
            placeholder="When a batch is late by its usual rhythm",
        ),
    }


def _batching(page: Page) -> dict[str, Any]:
    kinds = {"": "Each file, or each new state of the source"} | {
        p: f"Each {p} of a date column" for p in get_args(Period)
    }
    page.remember("monitor period", "")
    left, right = st.columns(2)
    period = left.selectbox("A batch is", list(kinds), format_func=kinds.__getitem__, key="monitor period")
    if not period:
        return {}
    first = page.auditor.table(page.spec).frame.head(20) if page.auditor else pd.DataFrame()
    dated = [name for name in first if first[name].astype("str").str.match(r"\d+[-/.]\d\d?[-/.]\d+").any()]
    page.remember("monitor date", dated[0] if dated else "date")
    hint = "The source's column of decision dates. Its past is back-filled at the first run."
    return {
        "period": period,
        "date_column": right.text_input("Date column", key="monitor date", help=hint) or "date",
    }


def _options(page: Page) -> dict[str, Any]:
    """Never an operator's option from a saved audit, which may be a stranger's."""
    own = (
        for_visitor(page.saved.options or page.spec.chosen()) if page.saved else page.workspace.state.options
    )
    operator = {} if page.saved else page.workspace.operator_options
    kept = kept_options(AuditSpec.of(**{**own, **operator}))
    return {name: value for name, value in kept.items() if name not in FROM_CONFIGURATION}
