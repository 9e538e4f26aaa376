"""The history's tables. Any change here needs a revision in migrations/versions."""

import json
import zlib
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    DateTime,
    ForeignKey,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    UniqueConstraint,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from fairness_core.monitor.definition import Monitor


class Moment(TypeDecorator[datetime]):
    """Stored in UTC, since SQLite keeps no zone."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, _: object) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, _: object) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


class Packed(TypeDecorator[Any]):
    """Compressed JSON."""

    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Any, _: object) -> bytes:
        return zlib.compress(json.dumps(value, allow_nan=False).encode())

    def process_result_value(self, value: bytes | None, _: object) -> Any:
        return json.loads(zlib.decompress(value)) if value else None


class Base(DeclarativeBase):
    metadata = MetaData()
    type_annotation_map = {str: Text, datetime: Moment, dict[str, Any]: JSON, list[Any]: JSON}  # noqa: RUF012

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


def _part_of(table: str) -> Mapped[int]:
    return mapped_column(ForeignKey(f"fairness_{table}.id", ondelete="CASCADE"), index=True)


class Entry(Base):
    """A monitor. `state` is the rule's, and no scheduled time up to `scheduled_until` is still to be asked for."""

    __tablename__ = "fairness_monitors"

    name: Mapped[str] = mapped_column(unique=True)
    definition: Mapped[dict[str, Any]]
    state: Mapped[dict[str, Any]]
    scheduled_until: Mapped[datetime]
    last_data: Mapped[datetime]

    @property
    def monitor(self) -> Monitor:
        return Monitor(**self.definition)


class Job(Base):
    """A request to look at the source. It stays unfinished until it has been seen through, by whichever process."""

    __tablename__ = "fairness_jobs"
    __table_args__ = (UniqueConstraint("monitor_id", "due"),)

    monitor_id: Mapped[int] = _part_of("monitors")
    trigger: Mapped[str]
    due: Mapped[datetime | None]
    asked: Mapped[datetime]
    attempts: Mapped[int] = mapped_column(default=0)
    finished: Mapped[datetime | None] = mapped_column(index=True)
    error: Mapped[str | None]


class Batch(Base):
    """A file, a period or a snapshot. `fingerprint` changes when it is to be read again."""

    __tablename__ = "fairness_batches"
    __table_args__ = (UniqueConstraint("monitor_id", "key"),)

    monitor_id: Mapped[int] = _part_of("monitors")
    key: Mapped[str]
    label: Mapped[str]
    dated: Mapped[date]
    fingerprint: Mapped[str]
    facts: Mapped[dict[str, Any]]

    @property
    def position(self) -> str:
        return f"{self.dated} {self.id:012}"


class Run(Base):
    """One audit of a batch. `summary` is what lists show, and `series` what pooling needs."""

    __tablename__ = "fairness_runs"
    __table_args__ = (UniqueConstraint("batch_id", "revision"),)

    batch_id: Mapped[int] = _part_of("batches")
    job_id: Mapped[int] = _part_of("jobs")
    revision: Mapped[int]
    recorded: Mapped[datetime]
    superseded: Mapped[bool] = mapped_column(default=False)
    digest: Mapped[str]
    summary: Mapped[dict[str, Any]]
    series: Mapped[list[Any]]
    result: Mapped[Any] = mapped_column(Packed, deferred=True)

    batch: Mapped[Batch] = relationship(lazy="joined", innerjoin=True)


class Alert(Base):
    """`uid` names it to other systems. `members` are the things that it has reported so far."""

    __tablename__ = "fairness_alerts"

    monitor_id: Mapped[int] = _part_of("monitors")
    uid: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    key: Mapped[str]
    title: Mapped[str]
    text: Mapped[str]
    members: Mapped[list[Any]]
    opened: Mapped[datetime]
    acknowledged: Mapped[datetime | None]
    closed: Mapped[datetime | None]

    events: Mapped[list["Event"]] = relationship(order_by="Event.id", lazy="selectin", passive_deletes=True)


class Event(Base):
    """An alert was opened, widened, acknowledged or closed."""

    __tablename__ = "fairness_events"

    alert_id: Mapped[int] = _part_of("alerts")
    kind: Mapped[str]
    title: Mapped[str]
    text: Mapped[str]
    author: Mapped[str | None]
    time: Mapped[datetime]

    deliveries: Mapped[list["Delivery"]] = relationship(
        order_by="Delivery.id", lazy="selectin", passive_deletes=True
    )


class Delivery(Base):
    """An event on its way to a target, written with the event. `ticket` is the target's name for the alert."""

    __tablename__ = "fairness_deliveries"
    __table_args__ = (UniqueConstraint("event_id", "target"),)

    event_id: Mapped[int] = _part_of("events")
    target: Mapped[str]
    attempts: Mapped[int] = mapped_column(default=0)
    next_try: Mapped[datetime]
    sent: Mapped[datetime | None] = mapped_column(index=True)
    ticket: Mapped[str | None]
    error: Mapped[str | None]
