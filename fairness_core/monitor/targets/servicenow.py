"""A record for each alert, and a work note for each later event, through ServiceNow's Table API."""

import re
from typing import Any

import httpx

from fairness_core.monitor.config import ServiceNow, secret
from fairness_core.monitor.targets.letter import Letter
from fairness_core.monitor.targets.web import accepted, authorisation, client_for, records_in

_MOST_IN_SHORT_DESCRIPTION = 160
_FIELDS = {"sysparm_fields": "sys_id,number,correlation_id"}


def send(target: ServiceNow, letter: Letter) -> str:
    """The ticket is the record's number, a slash, and its sys_id."""
    table, correlation = f"api/now/table/{target.table}", f"fairness-{letter.thread}"
    # A journal field draws whatever follows [code] as HTML.
    body = re.sub(r"(?i)\[(?=/?code\])", "[ ", letter.body)
    with client_for(target.address, authorisation(target.user, secret(target.password_env))) as client:
        ticket = letter.ticket or (_correlated(client, table, correlation) if letter.is_repeat else None)
        if ticket and letter.event == "opened":
            return ticket
        if ticket:
            changes = {"work_notes": body, **(target.resolve_fields if letter.event == "closed" else {})}
            response = client.patch(f"{table}/{ticket.rpartition('/')[2]}", params=_FIELDS, json=changes)
            # If someone has deleted the record, the news needs another.
            if response.status_code != httpx.codes.NOT_FOUND:
                accepted(response)
                return ticket
        fields = {"short_description": letter.subject(_MOST_IN_SHORT_DESCRIPTION), "description": body}
        fields |= {"correlation_id": correlation, "correlation_display": "Fairness Workbench"}
        return _ticket(
            accepted(client.post(table, params=_FIELDS, json=target.fields | fields)).json()["result"]
        )


def _correlated(client: httpx.Client, table: str, correlation: str) -> str | None:
    """An earlier try may have made the record and lost the answer."""
    query = {"sysparm_query": f"correlation_id={correlation}", "sysparm_limit": "1"}
    found = records_in(client.get(table, params=_FIELDS | query), "result")
    # A query on a field that the table lacks is ignored, and then any record comes back.
    return next((_ticket(record) for record in found if record.get("correlation_id") == correlation), None)


def _ticket(record: dict[str, Any]) -> str:
    return f"{record.get('number') or record['sys_id']}/{record['sys_id']}"
