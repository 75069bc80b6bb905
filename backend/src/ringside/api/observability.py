"""Tells the log and the metrics of each request and each run's end, and nothing of who asked."""

import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ringside import logs
from ringside.api.metrics import Metrics
from ringside.api.routers import API_PATH
from ringside.runs import Run

METHODS = ("GET", "HEAD", "POST", "OPTIONS")
# Enough to find a run in an export. The whole id would be a link to it.
LOGGED_ID_CHARS = 8


def watch_requests(app: ASGIApp, metrics: Metrics, api_prefix: str) -> ASGIApp:
    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_and_record(message: Message) -> None:
            # At the headers, since a stream lasts as long as its run.
            if message["type"] == "http.response.start":
                seconds, status = time.perf_counter() - began, message["status"]
                method = scope["method"] if scope["method"] in METHODS else "other"
                route = _route(scope, api_prefix)
                metrics.count_request(method, route, status, seconds)
                duration_ms = round(seconds * 1000, 1)
                logs.event(
                    "request", method=method, route=route, status=status, duration_ms=duration_ms
                )
            await send(message)

        await app(scope, receive, send_and_record)

    return watched


def _route(scope: Scope, api_prefix: str) -> str:
    """The template and never the path, which may hold a run's id or anything at all."""
    if route := scope.get("route"):
        return str(route.path).removeprefix(API_PATH)
    return "unrouted" if scope["path"].startswith(api_prefix) else "site"


def record_end(metrics: Metrics, run: Run) -> None:
    assert run.ended_at
    wait_s = ((run.started_at or run.ended_at) - run.created_at).total_seconds()
    run_s = (run.ended_at - run.started_at).total_seconds() if run.started_at else None
    metrics.count_run(run, wait_s, run_s)
    logs.event(
        "run_ended",
        run=run.id[:LOGGED_ID_CHARS],
        lab=run.lab,
        status=run.status,
        error=run.error.code if run.error else None,
        shared=run.shared,
        wait_s=round(wait_s, 3),
        run_s=None if run_s is None else round(run_s, 3),
    )
