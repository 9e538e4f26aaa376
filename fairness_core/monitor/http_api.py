"""The scheduler's HTTP interface: a pipeline runs a monitor when its batch is ready, or asks how it stands."""

import hmac
from typing import Any

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from fairness_core.errors import InputError
from fairness_core.monitor.history import History
from fairness_core.monitor.history.database import Unavailable
from fairness_core.monitor.running import run_now
from fairness_core.monitor.service import Service
from fairness_core.monitor.views.standing import Standing


def application(service: Service, token: str) -> Starlette:
    def monitor(request: Request) -> JSONResponse:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
            return JSONResponse(
                {"error": "A valid bearer token is needed."}, 401, {"WWW-Authenticate": "Bearer"}
            )
        try:
            return _answer(service.history, request.path_params["name"], request.method == "POST")
        except InputError as error:
            return JSONResponse({"error": str(error)}, 503 if isinstance(error, Unavailable) else 404)

    return Starlette(
        routes=[
            Route("/health", lambda _: JSONResponse({"status": "ok"})),
            Route("/monitors/{name}", monitor),
            Route("/monitors/{name}/runs", monitor, methods=["POST"]),
        ]
    )


def _answer(history: History, name: str, runs: bool) -> JSONResponse:
    outcome = run_now(history, name, "http") if runs else None
    standing = Standing.of(history, history.entry(name))
    answer: dict[str, Any] = {
        "version": 1,
        "monitor": standing.monitor.name,
        "status": standing.verdict.status.text,
        "text": standing.verdict.text,
        "alerts": [
            {"number": a.id, "kind": a.kind, "title": a.title, "text": a.text} for a in standing.open_alerts
        ],
    }
    if outcome:
        answer["runs"] = [
            {
                "batch": run.batch.label,
                "revision": run.revision,
                **{k: run.summary[k] for k in ("rows", "status", "text")},
            }
            for run in outcome.runs
        ]
        answer["failed"] = list(outcome.errors)
    return JSONResponse(answer, 422 if outcome and outcome.errors else 200)
