"""Sending alerts' events to their targets, again and again until each is taken."""

from datetime import timedelta

from sqlalchemy import Row, select, update

from fairness_core.errors import InputError
from fairness_core.monitor.history import History, now
from fairness_core.monitor.history.tables import Alert, Delivery, Entry, Event
from fairness_core.monitor.targets import send
from fairness_core.monitor.targets.letter import Letter, Unreachable
from fairness_core.report.printable import one_line

FIRST_PAUSE = timedelta(seconds=5)
LONGEST_PAUSE = timedelta(minutes=15)


def deliver(history: History, patient: bool = True) -> list[Delivery]:
    """The deliveries that were tried. Unless `patient`, those that are waiting for their next try go now."""
    tried = []
    with history.lock("deliveries", wait=not patient) as taken:
        down: dict[str, str] = {}
        held: set[tuple[int, str]] = set()
        for delivery, event, alert, entry in _waiting(history) if taken else ():
            # A recovery must not overtake the alert that it ends.
            if (alert.id, delivery.target) in held or (patient and delivery.next_try > now()):
                held.add((alert.id, delivery.target))
                continue
            # Counted first, so that a try which is cut short is known to have been made.
            delivery.attempts += 1
            _save(history, delivery)
            delivery.error = down.get(delivery.target)
            if not delivery.error:
                _try(history, delivery, _letter(history, delivery, event, alert, entry), down)
            if delivery.error:
                held.add((alert.id, delivery.target))
                delivery.next_try = now() + min(
                    FIRST_PAUSE * 2 ** min(delivery.attempts - 1, 20), LONGEST_PAUSE
                )
            _save(history, delivery)
            tried.append(delivery)
    return tried


def _save(history: History, delivery: Delivery) -> None:
    changes = {name: getattr(delivery, name) for name in ("attempts", "next_try", "sent", "ticket", "error")}
    with history.transaction() as session:
        session.execute(update(Delivery).filter_by(id=delivery.id).values(changes))


def _try(history: History, delivery: Delivery, letter: Letter, down: dict[str, str]) -> None:
    try:
        delivery.ticket = send(history.config.target(delivery.target), letter)
        delivery.sent = now()
    except Exception as error:
        # Whatever a target does, the other targets and alerts must still be served.
        text = (
            str(error)
            if isinstance(error, InputError)
            else f"Its answer made no sense ({type(error).__name__})."
        )
        delivery.error = one_line(history.config.scrubbed(text))[:500]
        if isinstance(error, Unreachable):
            down[delivery.target] = delivery.error


def _waiting(history: History) -> list[Row[Delivery, Event, Alert, Entry]]:
    query = select(Delivery, Event, Alert, Entry).select_from(Delivery).join(Event).join(Alert).join(Entry)
    with history.transaction() as session:
        return list(session.execute(query.where(Delivery.sent.is_(None)).order_by(Delivery.id)))


def _letter(history: History, delivery: Delivery, event: Event, alert: Alert, entry: Entry) -> Letter:
    tickets = [
        d.ticket for e in alert.events for d in e.deliveries if d.target == delivery.target and d.ticket
    ]
    dashboard = history.config.dashboard_url
    return Letter(
        id=f"{alert.uid}-{event.id}",
        thread=f"{alert.uid}-{alert.events[0].id}",
        event=event.kind,
        time=event.time,
        kind=alert.kind,
        number=alert.id,
        monitor=entry.name,
        model_version=entry.monitor.model_version,
        title=event.title,
        text=event.text,
        link=f"{dashboard.rstrip('/')}/monitor?name={entry.name}" if dashboard else None,
        ticket=tickets[-1] if tickets else None,
        is_repeat=delivery.attempts > 1,
    )
