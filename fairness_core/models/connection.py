"""Posting JSON to an address that the operator gave, with a token, limits and retries."""

import ipaddress
import json
import os
import threading
import time
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

import httpx

from fairness_core.errors import InputError

BUSY = (408, 429, 502, 503, 504)
FIRST_PAUSE_SECONDS = 0.25


class Unanswered(InputError):
    """Every try failed."""


class TooLong(Exception):
    """The answer is larger than any that was asked for could be."""


@dataclass(frozen=True)
class Reply:
    status: int
    content: bytes


@dataclass(frozen=True)
class Service:
    """What differs between uses: where the token is kept, and the options that mend each problem."""

    token_variable: str
    url_option: str
    timeout_option: str
    retries_option: str
    longest_pause: float
    busy: tuple[int, ...] = BUSY


class Connection:
    """Threads may share one. When the server asks one of them to wait, they all do."""

    def __init__(self, url: httpx.URL, service: Service, timeout: float, retries: int) -> None:
        self.name = f"The endpoint at {url.netloc.decode()}"
        self._url, self._service, self._timeout, self._retries = url, service, timeout, retries
        self._token = _token(url, service)
        self._resume_at = 0.0
        self._closed = threading.Event()
        self._client = httpx.Client(
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity"}
            | ({"Authorization": f"Bearer {self._token}"} if self._token else {}),
            timeout=timeout,
            follow_redirects=False,
            # Data meant for this machine must not go to a proxy.
            trust_env=not is_loopback(url.host),
        )

    def post(self, body: str, most_bytes: int) -> Reply:
        """The first reply that is not "busy". A redirect, a refused token or no reply at all raises."""
        service, tries = self._service, self._retries + 1
        for attempt in range(tries):
            while (wait := self._resume_at - time.monotonic()) > 0 and not self._closed.wait(wait):
                pass
            if self._closed.is_set():
                raise Unanswered(f"{self.name} is no longer in use.", "Start again.")
            pause = FIRST_PAUSE_SECONDS * 2**attempt
            try:
                response, content = self._send(body, most_bytes)
            except httpx.TimeoutException:
                trouble, option = f"did not answer within {self._timeout:g} seconds", service.timeout_option
            except httpx.HTTPError as error:
                trouble, option = f"could not be reached ({error})", service.url_option
            else:
                if response.status_code not in service.busy:
                    return self._reply(response.status_code, content)
                trouble, option = f"was busy (status {response.status_code})", service.retries_option
                pause = _asked_pause(response.headers.get("Retry-After", ""), pause)
            if attempt + 1 < tries:
                self._resume_at = max(self._resume_at, time.monotonic() + min(pause, service.longest_pause))
        count = "1 try" if tries == 1 else f"{tries} tries"
        raise Unanswered(
            f"{self.name} {trouble}, in {count}.", "Check that it is running, and try again.", option
        )

    def complaint(self, reply: Reply) -> str:
        """What the server said of a request that it turned down. Some repeat the token, which is taken out."""
        try:
            said = json.loads(reply.content)
            for key in ("error", "message", "detail"):
                said = said.get(key, said) if isinstance(said, dict) else said
        except (ValueError, RecursionError):
            return ""
        words = " ".join(said.split()) if isinstance(said, str) else ""
        return self.without_token(words)[:300].rstrip(".")

    def without_token(self, text: str) -> str:
        # A local server's placeholder, such as "-" or "ollama", is no secret and may be part of any word.
        return text.replace(self._token, "[token]") if len(self._token) >= 8 else text

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _send(self, body: str, most_bytes: int) -> tuple[httpx.Response, bytes]:
        # The client's own time limit is for each read, which an answer that trickles in would never reach.
        deadline, content = time.monotonic() + self._timeout, bytearray()
        with self._client.stream("POST", self._url, content=body) as response:
            for chunk in response.iter_bytes():
                content += chunk
                if time.monotonic() > deadline:
                    raise httpx.ReadTimeout("The answer was too slow.")
                if len(content) > most_bytes:
                    raise TooLong
        return response, bytes(content)

    def _reply(self, status: int, content: bytes) -> Reply:
        text, service = f"{self.name} answered with status {status}", self._service
        if 300 <= status < 400:
            raise InputError(
                f"{text}, a redirect. Rows are not sent on.", "Give its final address.", service.url_option
            )
        if status in (401, 403):
            remedy = f"Put a valid token in the environment variable {service.token_variable}."
            raise InputError(f"{text}.", remedy)
        return Reply(status, content)


def checked_url(text: str, service: Service) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError(
            "The endpoint is not a web address.", "Begin it with https:// or http://.", service.url_option
        )
    if url.userinfo:
        raise InputError(
            "The endpoint's address holds a password, which would appear in reports.",
            f"Remove it, and put a token in the environment variable {service.token_variable}.",
            service.url_option,
        )
    return url


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _token(url: httpx.URL, service: Service) -> str:
    variable = service.token_variable
    token = os.environ.get(variable, "").strip()
    if token and not (token.isascii() and token.isprintable()):
        raise InputError(f"{variable} holds characters that no token has.", "Set it again.")
    if token and url.scheme == "http" and not is_loopback(url.host):
        raise InputError(
            f"{variable} would be sent unencrypted.", "Use an https address.", service.url_option
        )
    return token


def _asked_pause(retry_after: str, otherwise: float) -> float:
    """The header holds seconds or a date."""
    try:
        if retry_after.replace(".", "", 1).isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return otherwise
