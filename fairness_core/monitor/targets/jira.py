"""An issue for each alert, and a comment for each later event, through version 2 of Jira's REST API."""

import re

import httpx

from fairness_core.monitor.config import Jira, secret
from fairness_core.monitor.targets.letter import Letter
from fairness_core.monitor.targets.web import accepted, authorisation, client_for, records_in

_API = "rest/api/2"
_MOST_IN_SUMMARY = 255


def send(target: Jira, letter: Letter) -> str:
    label = f"fairness-{letter.thread}"
    # Descriptions and comments are wiki markup, in which a group's name could mention, link or embed.
    body = "{noformat}\n" + re.sub(r"(?i)\{(?=noformat)", "{ ", letter.body) + "\n{noformat}"
    with client_for(target.address, authorisation(target.user, secret(target.token_env))) as client:
        issue = letter.ticket or (_labelled(client, label) if letter.is_repeat else None)
        if issue and letter.event == "opened":
            return issue
        if issue:
            if letter.event == "closed" and target.resolve_transition:
                _resolve(client, issue, target.resolve_transition)
            response = client.post(f"{_API}/issue/{issue}/comment", json={"body": body})
            # If someone has deleted the issue, the news needs another.
            if response.status_code != httpx.codes.NOT_FOUND:
                accepted(response)
                return issue
        fields = {
            "project": {"key": target.project},
            "issuetype": {"name": target.issue_type},
            **target.fields,
        }
        fields |= {"summary": letter.subject(_MOST_IN_SUMMARY), "description": body}
        fields["labels"] = [*target.fields.get("labels", ()), label]
        return str(accepted(client.post(f"{_API}/issue", json={"fields": fields})).json()["key"])


def _labelled(client: httpx.Client, label: str) -> str | None:
    """An earlier try may have made the issue and lost the answer."""
    asked = {"jql": f'labels = "{label}"', "fields": "key", "maxResults": "1"}
    response = client.get(f"{_API}/search/jql", params=asked)
    if response.status_code == httpx.codes.NOT_FOUND:
        # Jira Cloud has only the first of these, and Data Center only the second.
        response = client.get(f"{_API}/search", params=asked)
    return next((str(issue["key"]) for issue in records_in(response, "issues")), None)


def _resolve(client: httpx.Client, issue: str, name: str) -> None:
    """If the transition is not offered, someone has moved the issue already, and the comment is enough."""
    path = f"{_API}/issue/{issue}/transitions"
    for transition in records_in(client.get(path), "transitions"):
        if transition["name"].casefold() == name.casefold():
            accepted(client.post(path, json={"transition": {"id": transition["id"]}}))
            return
