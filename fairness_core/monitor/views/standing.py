"""How a monitor stands: its status, settings, runs and alerts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

from fairness_core.blocks import (
    Block,
    Cell,
    KeyFigure,
    KeyFigures,
    Notice,
    Number,
    Status,
    Table,
    Text,
    Verdict,
)
from fairness_core.errors import listed
from fairness_core.monitor.definition import Monitor
from fairness_core.monitor.history import History, evidence_of, looks_a_year, now
from fairness_core.monitor.history.tables import Alert, Delivery, Entry, Run
from fairness_core.monitor.rule import WINDOWS, State, strict_level
from fairness_core.monitor.schedule import described, next_runs, shown
from fairness_core.monitor.track import Track, tracks_of
from fairness_core.monitor.wording import limit_text, subject

MOST_IN_STATUS = 4
_GRACE = timedelta(minutes=2)
# The most serious first.
_STATUSES = {
    "breach": "In breach",
    "check": "A check fails",
    "failure": "A run failed",
    "no_data": "No new data",
}
_ENDS = {
    "breach": "newer batches are surely back inside the limit",
    "check": "newer batches pass",
    "failure": "a run has no errors",
    "no_data": "new rows arrive",
}
_EVENTS = {"opened": "Raised", "widened": "Widened", "acknowledged": "Acknowledged", "closed": "Closed"}


@dataclass(frozen=True)
class Standing:
    """`every_run` includes those that were superseded."""

    entry: Entry
    every_run: Sequence[Run]
    alerts: Sequence[Alert]
    looks: int

    @classmethod
    def of(cls, history: History, entry: Entry) -> Self:
        with history.transaction() as session:
            looks = looks_a_year(session, entry)
        return cls(entry, history.runs(entry, superseded=True), history.alerts(entry), looks)

    @cached_property
    def monitor(self) -> Monitor:
        return self.entry.monitor

    @cached_property
    def runs(self) -> list[Run]:
        return [run for run in self.every_run if not run.superseded]

    @cached_property
    def tracks(self) -> list[Track]:
        return tracks_of(evidence_of(self.runs))

    @cached_property
    def strict(self) -> float:
        return strict_level(tracks_of(evidence_of(self.runs), WINDOWS[-1]), self.looks)

    @cached_property
    def state(self) -> State:
        return State.model_validate(self.entry.state)

    @property
    def open_alerts(self) -> list[Alert]:
        found = [alert for alert in self.alerts if not alert.closed]
        return sorted(found, key=lambda alert: (list(_STATUSES).index(alert.kind), alert.id))

    @property
    def verdict(self) -> Verdict:
        if found := self.open_alerts:
            is_seen = all(alert.acknowledged for alert in found)
            status = Status(
                _STATUSES[found[0].kind] + ", acknowledged" * is_seen, "warning" if is_seen else "bad"
            )
            return Verdict(status, found[0].text.partition("\n")[0])
        if not self.runs:
            return Verdict(Status("Not run yet", "neutral"), "It has read no batch so far.")
        latest = self.runs[-1]
        summary = latest.summary
        text = f"The latest batch is {latest.batch.label}. {summary['text']}"
        if summary["status"].startswith(("Within", "Under")):
            return Verdict(Status("No alert", "good"), text)
        # A quiet monitor beside a batch that looks bad, or cannot be judged, must not read as good news.
        return Verdict(
            Status("No alert so far", "warning"),
            f"{text} The batches so far are too little evidence for an alert.",
        )

    def when(self, moment: datetime) -> str:
        return shown(moment, self.monitor.time_zone)

    @property
    def next_run(self) -> str:
        monitor = self.monitor
        if not monitor.schedule:
            return "On demand"
        return (
            "Overdue"
            if self.missed
            else self.when(next_runs(monitor.schedule, monitor.time_zone, now(), 1)[0])
        )

    @property
    def missed(self) -> datetime | None:
        """The first scheduled time that no scheduler has taken up."""
        if not self.monitor.schedule:
            return None
        due = next_runs(self.monitor.schedule, self.monitor.time_zone, self.entry.scheduled_until, 1)[0]
        return due if due < now() - _GRACE else None


def overview(standings: Sequence[Standing]) -> Table:
    rows: list[list[Cell]] = [
        [
            *(standing.monitor.name, standing.monitor.model_version, standing.verdict.status),
            Number(len(standing.open_alerts), "count"),
            standing.runs[-1].batch.label if standing.runs else "None",
            standing.next_run,
        ]
        for standing in standings
    ]
    return Table("", ["Monitor", "Model version", "Status", "Open alerts", "Latest batch", "Next run"], rows)


def status_blocks(standing: Standing) -> list[Block]:
    blocks: list[Block] = [standing.verdict]
    for alert in standing.open_alerts[1:MOST_IN_STATUS]:
        said = f"{_STATUSES[alert.kind].lower()}. {alert.text.splitlines()[0]}"
        blocks.append(Text(f"Also open, alert {alert.id}: {said}"))
    if more := standing.open_alerts[MOST_IN_STATUS:]:
        blocks.append(Text(f"Other open alerts: {len(more):,}."))
    if standing.missed:
        text = f"The run due on {standing.when(standing.missed)} has not started, so no scheduler is running."
        blocks.append(Notice("warning", f"{text} Start one with: fairness monitor serve"))
    waiting = [
        d
        for alert in standing.alerts
        for event in alert.events
        for d in event.deliveries
        if not d.sent and d.error
    ]
    for target, error in {delivery.target: delivery.error for delivery in waiting}.items():
        blocks.append(Notice("warning", f"An alert has not reached {target} yet. {error}"))
    return blocks


def settings_blocks(standing: Standing) -> list[Block]:
    monitor = standing.monitor
    batches = (
        f"By {monitor.period} of {monitor.date_column}"
        if monitor.date_column
        else "Each new file, or new state of the source"
    )
    quiet = (
        f"After {monitor.quiet_days:g} days"
        if monitor.quiet_days
        else "When a batch is late by its usual rhythm"
    )
    watches = [track.watch for track in standing.tracks]
    limited = [watch for watch in watches if watch.against != "ceiling" or watch.limit < 1]
    limits = dict.fromkeys(f"The {subject(watch)}: {limit_text(watch)}." for watch in limited)
    checks = dict.fromkeys(check["title"] for run in standing.runs[-1:] for check in run.summary["checks"])
    rows = [
        ["Model version", monitor.model_version],
        ["Watches", " ".join(limits)],
        ["By", ", ".join(dict.fromkeys(watch.attribute for watch in watches))],
        ["Checks", ", ".join(checks)],
        ["Source", monitor.source],
        ["Batches", batches + (f", from {monitor.since}" if monitor.since else "")],
        [
            "Alerts go to",
            listed(monitor.targets, quote=False)
            if monitor.targets
            else "No alert target: they are only shown here",
        ],
        ["Alert on no new data", quiet],
    ]
    return [
        Table("", ["", ""], [row for row in rows if row[1]]),
        *schedule_blocks(monitor.schedule, monitor.time_zone),
    ]


def schedule_blocks(cron: str | None, zone: str) -> list[Block]:
    if not cron:
        return [Text("It has no schedule, and runs when it is asked to.")]
    times = "; ".join(shown(moment, zone) for moment in next_runs(cron, zone, now()))
    return [Text(f"{described(cron, zone)}. Next runs: {times}.")]


def key_figures(standing: Standing) -> KeyFigures:
    runs, (day, _, time) = standing.runs, standing.next_run.partition(", ")
    needs = "if the scheduler is running" if standing.monitor.schedule else ""
    return KeyFigures(
        [
            KeyFigure(
                "Batches", Number(len(runs), "count"), f"Latest: {runs[-1].batch.label}" if runs else ""
            ),
            KeyFigure("Rows", Number(sum(run.summary["rows"] for run in runs), "count"), "in all batches"),
            KeyFigure("Open alerts", Number(len(standing.open_alerts), "count")),
            KeyFigure("Next run", day, ", ".join(filter(None, [time, needs]))),
        ]
    )


def run_table(standing: Standing, runs: Sequence[Run], title: str = "") -> Table:
    """The latest first."""
    has_outcomes = any(run.summary["outcomes"] is not None for run in runs)
    has_drift = any(run.summary["drifted"] is not None for run in runs)

    def row(run: Run) -> list[Cell]:
        summary = run.summary
        status = (
            Status("Superseded", "neutral") if run.superseded else Status(summary["status"], summary["tone"])
        )
        outcomes = Number(summary["outcomes"], "percent") if summary["outcomes"] else "None yet"
        drifted = summary["drifted"]
        drift = "Not measured" if drifted is None else listed(drifted, 2, quote=False) if drifted else "None"
        batch = run.batch.label + (", read again" if run.revision > 1 else "")
        cells: list[Cell] = [str(run.id), batch, Number(summary["rows"], "count"), status]
        return [*cells, *[outcomes] * has_outcomes, *[drift] * has_drift]

    columns = [
        "Run",
        "Batch",
        "Rows",
        "The batch on its own",
        *["Outcomes known"] * has_outcomes,
        *["Large drift"] * has_drift,
    ]
    return Table(title, columns, [row(run) for run in reversed(runs)])


def alert_blocks(standing: Standing, alert: Alert) -> list[Block]:
    state = "Closed" if alert.closed else "Acknowledged" if alert.acknowledged else "Open"
    status = Status(state, "good" if alert.closed else "warning" if alert.acknowledged else "bad")
    rows = [
        [
            standing.when(event.time),
            _EVENTS[event.kind] + (f" by {event.author}" if event.author else ""),
            " ".join(
                [event.text] * (event.kind in ("acknowledged", "closed")) + list(map(_sent, event.deliveries))
            ),
        ]
        for event in alert.events
    ]
    sentences = [Text(line) for line in alert.text.split("\n")]
    if not alert.closed:
        sentences.append(Text(f"It closes by itself when {_ENDS[alert.kind]}.", "caption"))
    return [
        Verdict(status, f"Alert {alert.id}. {alert.title}"),
        *sentences,
        Table("", ["When", "What", "Details"], rows),
    ]


def _sent(delivery: Delivery) -> str:
    if delivery.sent:
        ticket = f" as {delivery.ticket.partition('/')[0]}" if delivery.ticket else ""
        return f"Sent to {delivery.target}{ticket}."
    return f"Waiting to go to {delivery.target}. {delivery.error or ''}".strip()
