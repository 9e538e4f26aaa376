"""Monitors and what they have found. It holds sums and results, never people's rows."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from fairness_core.errors import InputError
from fairness_core.monitor.config import Config
from fairness_core.monitor.definition import Monitor, no_such
from fairness_core.monitor.history.database import Database
from fairness_core.monitor.history.tables import Alert, Batch, Delivery, Entry, Job, Run
from fairness_core.monitor.schedule import latest_due
from fairness_core.monitor.series import Series
from fairness_core.monitor.track import Evidence


def now() -> datetime:
    return datetime.now(UTC)


class History(Database):
    def entries(self) -> list[Entry]:
        with self.transaction() as session:
            return list(session.scalars(select(Entry).order_by(Entry.name)))

    def entry(self, name: str) -> Entry:
        entries = self.entries()
        if found := [entry for entry in entries if entry.name.lower() == name.lower()]:
            return found[0]
        raise no_such("monitor", name, [entry.name for entry in entries], "Add one: fairness monitor add")

    def add(self, monitor: Monitor) -> Entry:
        with self.lock("names"):
            self.check_unused(monitor.name)
            with self.transaction() as session:
                stored = monitor.model_dump(mode="json")
                entry = Entry(
                    name=monitor.name, definition=stored, state={}, scheduled_until=now(), last_data=now()
                )
                session.add(entry)
        return entry

    def check_unused(self, name: str) -> None:
        if any(entry.name.lower() == name.lower() for entry in self.entries()):
            raise InputError(f"There is already a monitor called '{name}'.", "Choose another name.")

    def change(self, name: str, **fields: Any) -> Monitor:
        """Cutting the source into other batches supersedes every run, as their rows would be counted twice."""
        entry = self.entry(name)
        before, after = entry.monitor, entry.monitor.changed(**fields)
        for target in set(after.targets) - set(before.targets):
            self.config.target(target)
        changes: dict[str, Any] = {"definition": after.model_dump(mode="json")}
        if (before.schedule, before.time_zone) != (after.schedule, after.time_zone):
            changes["scheduled_until"] = now()
        is_recut = (before.date_column, before.period) != (after.date_column, after.period)
        with self.running(entry) if is_recut else nullcontext(), self.transaction() as session:
            session.execute(update(Entry).filter_by(id=entry.id).values(changes))
            _readdress(session, entry, before.targets, after.targets)
            if is_recut:
                batches = select(Batch.id).filter_by(monitor_id=entry.id)
                session.execute(update(Run).where(Run.batch_id.in_(batches)).values(superseded=True))
        return after

    def remove(self, name: str) -> None:
        entry = self.entry(name)
        with self.running(entry), self.transaction() as session:
            session.execute(delete(Entry).filter_by(id=entry.id))
        shutil.rmtree(files_folder(self.config, entry.name), ignore_errors=True)

    def running(self, entry: Entry, wait: bool = True) -> AbstractContextManager[bool]:
        """The lock that lets one process at a time run this monitor."""
        return self.lock(f"monitor {entry.name}", wait)

    def ask(self, entry: Entry, trigger: str) -> Job:
        with self.transaction() as session:
            session.add(job := Job(monitor_id=entry.id, trigger=trigger, asked=now()))
        return job

    def ask_if_due(self, entry: Entry) -> None:
        """Times that were missed become one job, which reads every batch that has arrived since."""
        monitor = entry.monitor
        due = latest_due(monitor.schedule, monitor.time_zone, now()) if monitor.schedule else None
        # A pipeline that has died asks for nothing, so the end of the wait for data is a time to look too.
        if monitor.quiet_days and (deadline := entry.last_data + timedelta(monitor.quiet_days)) < now():
            due = max(due or deadline, deadline)
        if due is None or due <= entry.scheduled_until:
            return
        with self.transaction() as session:
            # Of two schedulers, only one finds the mark still behind.
            behind = update(Entry).where(Entry.id == entry.id, Entry.scheduled_until < due)
            if session.scalar(behind.values(scheduled_until=due).returning(Entry.id)):
                session.add(Job(monitor_id=entry.id, trigger="schedule", due=due, asked=now()))

    def unfinished(self) -> list[Job]:
        with self.transaction() as session:
            return list(session.scalars(select(Job).filter_by(finished=None).order_by(Job.id)))

    def jobs(self, entry: Entry, most: int | None = None) -> list[Job]:
        """The latest first."""
        with self.transaction() as session:
            return list(
                session.scalars(
                    select(Job).filter_by(monitor_id=entry.id).order_by(Job.id.desc()).limit(most)
                )
            )

    def runs(self, entry: Entry, superseded: bool = False) -> list[Run]:
        with self.transaction() as session:
            return runs_of(session, entry, superseded)

    def result(self, run: Run) -> dict[str, Any]:
        with self.transaction() as session:
            return dict(session.scalars(select(Run.result).filter_by(id=run.id)).one())

    def alerts(self, entry: Entry) -> list[Alert]:
        """Those that are open come first, then the latest."""
        order = Alert.closed.is_not(None), Alert.id.desc()
        with self.transaction() as session:
            return list(session.scalars(select(Alert).filter_by(monitor_id=entry.id).order_by(*order)))


def _readdress(session: Session, entry: Entry, before: Sequence[str], after: Sequence[str]) -> None:
    """A new target hears of the alerts that are open, and one that was dropped is tried no more."""
    for alert in session.scalars(select(Alert).filter_by(monitor_id=entry.id)):
        for event in alert.events:
            for delivery in event.deliveries:
                if not delivery.sent and delivery.target not in after:
                    session.delete(delivery)
        told = [*before, *(delivery.target for delivery in alert.events[0].deliveries)]
        if not alert.closed:
            alert.events[0].deliveries += [
                Delivery(target=name, next_try=now()) for name in after if name not in told
            ]


def runs_of(session: Session, entry: Entry, superseded: bool = False) -> list[Run]:
    """In the order of their batches. With `superseded`, those too."""
    query = (
        select(Run)
        .join(Batch)
        .where(Batch.monitor_id == entry.id)
        .order_by(Batch.dated, Batch.id, Run.revision)
    )
    return list(session.scalars(query if superseded else query.where(~Run.superseded)))


def evidence_of(runs: Sequence[Run]) -> list[Evidence]:
    return [
        Evidence(
            run.batch.position,
            run.batch.label,
            list(map(Series.from_dict, run.series)),
            run.batch.facts.get("overlaps", False),
        )
        for run in runs
    ]


def looks_a_year(session: Session, entry: Entry) -> int:
    """How often the rule is asked: the runs of the year up to the latest batch, or the pace of a younger monitor."""
    own = Batch.monitor_id == entry.id
    latest = session.scalar(select(func.max(Batch.dated)).where(own))
    if latest is None:
        return 0
    recent = select(func.count(), func.min(Batch.dated)).select_from(Run).join(Batch)
    count, first = session.execute(recent.where(own, Batch.dated > latest - timedelta(365))).one()
    return round(count * 365 / max((latest - first).days + 1, 30))


def files_folder(config: Config, name: str) -> Path:
    """For a model and decision tables that a visitor uploaded."""
    return config.folder / "monitor-files" / name
