"""Chat completions, in whichever dialect the server speaks."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from types import TracebackType
from typing import Any, Literal, Self, TypeVar

import httpx

from fairness_core.content.endpoint.cache import AnswerCache
from fairness_core.errors import InputError
from fairness_core.models.connection import BUSY, Connection, Service, TooLong, checked_url, is_loopback
from fairness_core.spec.review_spec import ReviewSpec

Message = dict[str, Any]
_T = TypeVar("_T")

MOST_BYTES = 2_000_000
LONGEST_PAUSE_SECONDS = 3600
# A reasoning model's thinking counts against its limit.
THINKING_TOKENS = 4000
# From the most constrained output to the least. Some servers take a schema, but no limits on lengths in it.
FORMATS = ("schema", "schema without lengths", "json", "none")
_THINKING = re.compile(r"\s*<think>.*?(</think>|$)", re.DOTALL)


class Refused(InputError):
    """The server turned down one request, or garbled its answer. Others may yet succeed."""


class Unusable(ValueError):
    """The model's answer is not what it was asked for. The message says how."""

    answer = ""


@dataclass(frozen=True)
class Endpoint:
    """Checked when it is made. Nothing is sent until a `Chat` asks."""

    url: httpx.URL
    model: str | None
    service: Service

    @classmethod
    def of(cls, spec: ReviewSpec, role: Literal["judge", "system"]) -> Self:
        variable = getattr(spec, f"{role}_token_variable")
        service = Service(
            variable, f"{role}_url", "timeout", "retries", LONGEST_PAUSE_SECONDS, (*BUSY, 500, 529)
        )
        url = checked_url(getattr(spec, f"{role}_url"), service)
        path = (url.path.rstrip("/") or "/v1").removesuffix("/chat/completions") + "/chat/completions"
        return cls(url.copy_with(path=path), getattr(spec, f"{role}_model"), service)

    @property
    def address(self) -> str:
        """Without the path or the query, either of which may hold a key."""
        return f"{self.url.scheme}://{self.url.netloc.decode()}"

    @property
    def destination(self) -> str:
        place = f"{self.address} (on this machine)" if is_loopback(self.url.host) else self.address
        return f"{self.model} at {place}" if self.model else place

    @property
    def name(self) -> str:
        return self.model or "An unnamed model"


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    most_tokens: int
    schema: dict[str, Any] | None = None
    temperature: float = 0
    seed: int = 0


@dataclass(frozen=True)
class Dialect:
    """It starts with what most servers take, and gives up whatever this one complains of."""

    format: int = 0
    limit: str = "max_tokens"
    thinks: bool = False
    has_system_role: bool = True
    unsupported: frozenset[str] = field(default_factory=frozenset)

    def body(self, request: Request) -> dict[str, Any]:
        messages = list(request.messages)
        if not self.has_system_role and messages[0]["role"] == "system":
            messages[:1] = [{**messages[0], "role": "user"}, {"role": "assistant", "content": "Understood."}]
        body = {
            "messages": messages,
            self.limit: request.most_tokens + THINKING_TOKENS * self.thinks,
            "temperature": request.temperature,
            "seed": request.seed,
            **self._format(request.schema),
        }
        return {name: value for name, value in body.items() if name not in self.unsupported}

    def after(self, complaint: str, request: Request) -> Self:
        said = complaint.lower()
        if "max_completion_tokens" in said and "support" in said and self.limit == "max_tokens":
            return replace(self, limit="max_completion_tokens", thinks=True)
        if named := {name for name in ("temperature", "seed") if name in said} - self.unsupported:
            return replace(self, unsupported=self.unsupported | named)
        if request.schema and re.search("response.format|schema|grammar|json.object|json mode", said):
            return replace(self, format=min(self.format + 1, len(FORMATS) - 1))
        if "system" in said and re.search("role|message|instruction", said):
            return replace(self, has_system_role=False)
        return self

    def _format(self, schema: dict[str, Any] | None) -> dict[str, Any]:
        kind = FORMATS[self.format]
        if schema is None or kind == "none":
            return {}
        if kind == "json":
            return {"response_format": {"type": "json_object"}}
        schema = schema if kind == "schema" else _without_lengths(schema)
        described = {"name": "answer", "strict": True, "schema": schema}
        return {"response_format": {"type": "json_schema", "json_schema": described}}


class Chat:
    """Threads may share one. Leaving its `with` block stops their retries."""

    def __init__(self, endpoint: Endpoint, spec: ReviewSpec) -> None:
        self.endpoint, self.dialect = endpoint, Dialect()
        self._connection = Connection(endpoint.url, endpoint.service, spec.timeout, spec.retries)
        self.cache = AnswerCache(spec.cache_folder) if spec.cache else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._connection.close()
        if self.cache:
            self.cache.close()

    @property
    def reused(self) -> int:
        return self.cache.reused if self.cache else 0

    def ask(self, request: Request, read: Callable[[str], _T]) -> _T:
        """`read` may raise Unusable. Such an answer is not kept, so the next run asks again."""
        key = json.dumps([str(self.endpoint.url), self.endpoint.model, vars(request)])
        kept = self.cache.get(key) if self.cache else None
        answer = self._answer(request) if kept is None else kept
        try:
            value = read(answer)
        except Unusable as error:
            error.answer = answer
            raise
        if self.cache and kept is None:
            self.cache.put(key, answer)
        return value

    def _answer(self, request: Request) -> str:
        model = {"model": self.endpoint.model} if self.endpoint.model else {}
        name, option = self._connection.name, self.endpoint.service.url_option
        while True:
            dialect = self.dialect
            try:
                reply = self._connection.post(json.dumps(model | dialect.body(request)), MOST_BYTES)
            except TooLong:
                raise Refused(f"{name} sent an answer of over 2 MB.", "Check its address.", option) from None
            if reply.status < 300:
                answer, ran_out = self._content(reply.content)
                if answer or not ran_out or dialect.thinks:
                    return answer
                self.dialect = replace(dialect, thinks=True)
                continue
            said = self._connection.complaint(reply)
            if (simpler := dialect.after(said, request)) == dialect:
                text = f"{name} answered with status {reply.status}{f': {said}' if said else ''}."
                raise Refused(text, "Check the address, the model's name and what it can take.", option)
            self.dialect = simpler

    def _content(self, reply: bytes) -> tuple[str, bool]:
        """The answer without the thinking before it, and whether it ran into the limit on tokens."""
        try:
            choice = json.loads(reply)["choices"][0]
            content = choice["message"].get("content") or choice["message"].get("refusal") or ""
            if isinstance(content, list):
                content = "".join(part.get("text", "") for part in content)
            thinking = _THINKING.match(content)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Refused(
                f"{self._connection.name} did not answer with a chat completion.",
                "Give the address of an OpenAI-compatible API, which often ends in /v1.",
                self.endpoint.service.url_option,
            ) from None
        answer = content[thinking.end() if thinking else 0 :].strip().encode(errors="replace").decode()
        return self._connection.without_token(answer), choice.get("finish_reason") == "length"


def _without_lengths(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    return {
        key: _without_lengths(part) for key, part in schema.items() if key not in ("maxLength", "maxItems")
    }
