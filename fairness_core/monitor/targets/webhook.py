"""A JSON post, with the headers and signature of Standard Webhooks. Its `text` suits Slack and its like."""

import base64
import binascii
import hmac
import html
import json
import time

from fairness_core.errors import InputError
from fairness_core.monitor.config import Webhook, secret
from fairness_core.monitor.targets.letter import Letter
from fairness_core.monitor.targets.web import accepted, authorisation, client_for

_FIELDS = ("number", "kind", "monitor", "model_version", "title", "text", "link")


def send(target: Webhook, letter: Letter) -> None:
    payload = {
        "version": 1,
        "type": f"alert.{letter.event}",
        "timestamp": letter.time.isoformat(timespec="seconds"),
        # Escaped as Slack asks, so that a group's name cannot mention or link.
        "text": html.escape(f"{letter.subject()}\n{letter.text}", quote=False),
        "data": {"alert": letter.thread, **{name: getattr(letter, name) for name in _FIELDS}},
    }
    body, sent_at = json.dumps(payload).encode(), str(int(time.time()))
    headers = {"Content-Type": "application/json", "webhook-id": letter.id, "webhook-timestamp": sent_at}
    if target.signing_secret_env:
        signed = hmac.digest(
            _key(target.signing_secret_env), f"{letter.id}.{sent_at}.".encode() + body, "sha256"
        )
        headers["webhook-signature"] = f"v1,{base64.b64encode(signed).decode()}"
    credentials = authorisation(None, secret(target.token_env)) if target.token_env else None
    with client_for(target.address, credentials) as client:
        accepted(client.post(target.address, content=body, headers=headers))


def _key(variable: str) -> bytes:
    try:
        return base64.b64decode(secret(variable).removeprefix("whsec_"), validate=True)
    except binascii.Error:
        raise InputError(f"{variable} is not in base64.", "Make one with: openssl rand -base64 32") from None
