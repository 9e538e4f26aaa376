"""An alert's life: opened once, widened, acknowledged and closed. Each step but the third is sent to the targets."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from fairness_core.data.reading.names import column_key
from fairness_core.errors import InputError, listed
from fairness_core.metrics.compare import MIN_CASES
from fairness_core.monitor.history import History, now
from fairness_core.monitor.history.tables import Alert, Delivery, Entry, Event, Run
from fairness_core.monitor.rule import ABSENT_BATCHES, Breach, Ending, State
from fairness_core.monitor.series import pooled
from fairness_core.monitor.track import Track
from fairness_core.monitor.wording import ending_text, reading_text
from fairness_core.report.printable import one_line, printable

MOST_SENTENCES = 10
MAX_NOTE = 2000
# A check that passes without being sure has to keep passing, or its alert would come and go with the noise.
PASSES_TO_RECOVER = 3


@dataclass(frozen=True)
class Message:
    title: str
    text: str
    members: Sequence[str] = ()


class Desk:
    """One monitor's open alerts, within one transaction."""

    def __init__(self, session: Session, entry: Entry) -> None:
        self._session, self._entry = session, entry
        found = session.scalars(select(Alert).filter_by(monitor_id=entry.id, closed=None))
        self._open = {(alert.kind, alert.key): alert for alert in found}

    def open_keys(self, kind: str) -> list[str]:
        return [key for its_kind, key in self._open if its_kind == kind]

    def report(self, kind: str, key: str, message: Message) -> None:
        """While it is open, only a new member is news."""
        if (alert := self._open.get((kind, key))) is None:
            names = {"uid": uuid.uuid4().hex, "kind": kind, "key": key}
            alert = self._open[kind, key] = Alert(
                monitor_id=self._entry.id, **names, members=[], opened=now()
            )
            self._session.add(alert)
            self._send(alert, "opened", message)
        elif set(message.members) - set(alert.members):
            alert.acknowledged = None
            self._send(alert, "widened", message)
        alert.title, alert.text = one_line(message.title), printable(message.text)
        alert.members = sorted({*alert.members, *message.members})

    def close(self, kind: str, key: str, message: Message) -> None:
        if alert := self._open.pop((kind, key), None):
            alert.closed = now()
            self._send(alert, "closed", message)

    def _send(self, alert: Alert, kind: str, message: Message) -> None:
        deliveries = [Delivery(target=target, next_try=now()) for target in self._entry.monitor.targets]
        words = {"title": one_line(message.title), "text": printable(message.text)}
        alert.events.append(Event(kind=kind, **words, time=now(), deliveries=deliveries))


def report_breaches(desk: Desk, state: State, endings: Sequence[Ending], latest: Run) -> None:
    """One alert for each attribute, however many of its groups and metrics are in breach."""
    by_attribute: dict[str, dict[str, Breach]] = {}
    for watched, found in state.breaches.items():
        for group, breach in found.items():
            by_attribute.setdefault(column_key(breach.watch.attribute), {})[f"{watched}|{group}"] = breach
    for key, breaches in by_attribute.items():
        watch = next(iter(breaches.values())).watch
        what = "Flagged rate over its ceiling" if watch.against == "ceiling" else "Outside tolerance"
        sentences = few([reading_text(breach) for breach in breaches.values()])
        # The group is what is news: a second metric of the same group is the same trouble.
        groups = [member.rpartition("|")[2] for member in breaches]
        if drifted := latest.summary["drifted"]:
            sentences.append(
                f"Large drift from the baseline in {latest.batch.label}: {listed(drifted, 5, quote=False)}."
            )
        text = "\n".join(sentences)
        desk.report("breach", key, Message(f"{what}: {watch.attribute}", text, groups))
    for key in set(desk.open_keys("breach")) - set(by_attribute):
        ended = [ending for ending in endings if column_key(ending.breach.watch.attribute) == key]
        what = "Recovered" if all(ending.reading for ending in ended) else "No longer measured"
        text = "\n".join(few([ending_text(ending) for ending in ended]))
        desk.close("breach", key, Message(f"{what}: {ended[0].breach.watch.attribute}", text))


def report_checks(desk: Desk, runs: Sequence[Run]) -> None:
    """Checks and decision tables judge one batch. A failure that could be chance raises nothing."""
    latest = runs[-1].batch.label
    by_title: dict[str, list[list[dict]]] = {}
    for run in reversed(runs):
        for title in {check["title"] for check in run.summary["checks"]}:
            by_title.setdefault(title, []).append([c for c in run.summary["checks"] if c["title"] == title])
    for title, (checks, *earlier) in by_title.items():
        if failed := [check for check in checks if not check["passed"] and check["certain"] is not False]:
            sentences = few([f"{check['name']}. {check['reason']}" for check in failed])
            desk.report("check", title, Message(f"Check failed: {title}", "\n".join(sentences)))
        elif all(check["passed"] for check in checks):
            recent = earlier[: PASSES_TO_RECOVER - 1]
            has_lasted = len(recent) == PASSES_TO_RECOVER - 1 and all(
                c["passed"] for run in recent for c in run
            )
            if has_lasted or all(check["certain"] is not False for check in checks):
                desk.close(
                    "check", title, Message(f"Recovered: {title}", f"The check passes, as of {latest}.")
                )


def report_lost_groups(desk: Desk, tracks: Sequence[Track]) -> None:
    """A feed that has begun to give everyone the same group would otherwise never alert again."""
    fullest: dict[str, Track] = {}
    for track in sorted(tracks, key=lambda track: (track.batches[-1].position, _cases(track)[-1].sum())):
        if track.watch.against != "ceiling":
            fullest[f"groups of {column_key(track.watch.attribute)}"] = track
    for key, track in fullest.items():
        cases, attribute, latest = _cases(track), track.watch.attribute, track.batches[-1].label
        mixed = np.flatnonzero((cases > 0).sum(axis=1) > 1)
        if len(cases) - 1 in mixed:
            desk.close("check", key, Message(f"Recovered: groups of {attribute}", f"{latest} has several."))
        elif mixed.size:
            before, only = cases[mixed[-ABSENT_BATCHES:]].sum(axis=0), int(cases[-1].argmax())
            # In a few rows, one group can be chance.
            if cases[mixed[-1] + 1 :].sum() * (1 - before.max() / before.sum()) >= MIN_CASES:
                text = (
                    f"In {latest}, the only group of {attribute} is {track.names[only]}, so no gap can be "
                    "measured. Earlier batches had several: check the feed."
                )
                desk.report("check", key, Message(f"Only one group: {attribute}", text))


def _cases(track: Track) -> np.ndarray:
    return pooled(track.sums, track.watch.pooling).cases.reshape(track.sums.shape[:2])


def acknowledge(history: History, alert_id: int, note: str, author: str | None = None) -> Alert:
    """The alert stays open until its cause is gone."""
    if not note.strip() or len(note) > MAX_NOTE:
        raise InputError(
            "An acknowledgement needs a note.", f"Say what is being done, in up to {MAX_NOTE:,} characters."
        )
    with history.transaction() as session:
        if not 0 < alert_id < 2**31 or (alert := session.get(Alert, alert_id)) is None:
            raise InputError(
                f"There is no alert {alert_id}.", "See their numbers with: fairness monitor alerts"
            )
        alert.acknowledged = now()
        words = {"title": alert.title, "text": printable(note.strip()), "author": author and one_line(author)}
        alert.events.append(Event(kind="acknowledged", **words, time=now()))
    return alert


def few(sentences: list[str]) -> list[str]:
    sentences = list(dict.fromkeys(sentences))
    more = len(sentences) - MOST_SENTENCES
    return [*sentences[:MOST_SENTENCES], *([f"And {more:,} more."] if more > 0 else [])]
