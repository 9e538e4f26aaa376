"""Requests to a target. Its address may be a secret, so no message or log line repeats it."""

import base64
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import httpx

from fairness_core.errors import InputError
from fairness_core.models.connection import BUSY, is_loopback
from fairness_core.monitor.targets.letter import TIMEOUT_SECONDS, Unreachable

_is_sending = ContextVar("is_sending", default=False)
logging.getLogger("httpx").addFilter(lambda _: not _is_sending.get())


def authorisation(user: str | None, password: str) -> str:
    return (
        f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}" if user else f"Bearer {password}"
    )


@contextmanager
def client_for(address: str, credentials: str | None) -> Iterator[httpx.Client]:
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("Its url is not a web address.", "Begin it with https://.")
    is_local = is_loopback(url.host)
    if (credentials or url.userinfo) and url.scheme == "http" and not is_local:
        raise InputError("Its password or token would be sent unencrypted.", "Use an https address.")
    if credentials and not (credentials.isascii() and credentials.isprintable()):
        raise InputError("Its token holds characters that no token has.", "Set it again.")
    headers = {"Accept": "application/json"} | ({"Authorization": credentials} if credentials else {})
    marked = _is_sending.set(True)
    try:
        with httpx.Client(
            base_url=url, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=not is_local
        ) as client:
            yield client
    except httpx.HTTPError as error:
        raise Unreachable(f"It could not be reached ({error}).", "It will be tried again.") from None
    finally:
        _is_sending.reset(marked)


def accepted(response: httpx.Response) -> httpx.Response:
    status = response.status_code
    if response.is_success:
        return response
    if status in BUSY:
        raise Unreachable(f"It was busy (status {status}).", "It will be tried again.")
    if status in (401, 403):
        raise InputError(f"It refused the credentials (status {status}).", "Check the user and the secret.")
    raise InputError(f"It answered with status {status}{_reason(response)}.", "Check the target's settings.")


def records_in(response: httpx.Response, key: str) -> list[dict[str, Any]]:
    """None if the look-up is refused, as it is to an account that may only create. A twin is better than silence."""
    if response.status_code in BUSY:
        accepted(response)
    found = response.json().get(key) if response.is_success else None
    return found if isinstance(found, list) else []


def _reason(response: httpx.Response) -> str:
    """Only from the fields in which Jira and ServiceNow explain themselves: other servers echo the request."""
    try:
        said: Any = response.json()
        parts = [
            *said.get("errorMessages", ()),
            *said.get("errors", {}).values(),
            said.get("error", {}).get("message"),
        ]
    except (ValueError, AttributeError, TypeError):
        return ""
    text = "; ".join(str(part).rstrip(".") for part in parts if part)
    sent = (
        response.request.headers.get("Authorization", "").partition(" ")[2],
        response.request.url.path.lstrip("/"),
    )
    return "" if not text or any(part and part in text for part in sent) else f": {text}"
