"""A record for each alert, and a work note for each later event, through ServiceNow's Table API."""

import re

from fairness_core.monitor.config import ServiceNow, secret
from fairness_core.monitor.targets.letter import Letter
from fairness_core.monitor.targets.web import accepted, authorisation, client_for

_MOST_IN_SHORT_DESCRIPTION = 160


def send(target: ServiceNow, letter: Letter) -> str:
    table, correlation = f"api/now/table/{target.table}", f"fairness-{letter.thread}"
    # A journal field draws whatever follows [code] as HTML.
    body = re.sub(r"(?i)\[(?=/?code\])", "[ ", letter.body)
    with client_for(target.address, authorisation(target.user, secret(target.password_env))) as client:
        asked = {"sysparm_fields": "sys_id,number,correlation_id"}
        query = {"sysparm_query": f"correlation_id={correlation}", "sysparm_limit": "1"}
        found = accepted(client.get(table, params=asked | query)).json()["result"]
        # A query on a field that the table lacks is ignored, and then any record comes back.
        record = next((record for record in found if record.get("correlation_id") == correlation), None)
        if record is None:
            fields = {"short_description": letter.subject(_MOST_IN_SHORT_DESCRIPTION), "description": body}
            fields |= {"correlation_id": correlation, "correlation_display": "Fairness Workbench"}
            record = accepted(client.post(table, params=asked, json=target.fields | fields)).json()["result"]
        elif letter.event != "opened":
            changes = {"work_notes": body, **(target.resolve_fields if letter.event == "closed" else {})}
            accepted(client.patch(f"{table}/{record['sys_id']}", params=asked, json=changes))
        return str(record.get("number") or record["sys_id"])
