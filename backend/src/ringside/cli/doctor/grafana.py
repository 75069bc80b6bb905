"""What `ringside doctor` asks of a Grafana. It asks as a reader would: without signing in."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Any

import httpx

from ringside.cli.doctor.finding import Finding
from ringside.errors import clip
from ringside.grafana.queries import TEXT_KEYS, Query, View, queries
from ringside.runs import JsonObject, Run, now
from ringside.telemetry.links import DASHBOARD_UID, final_links

TIMEOUT_S = 15
MAX_QUOTED_CHARS = 200
# How long after its end a run may still be on its way into the stores.
ARRIVAL = timedelta(seconds=20)
ARRIVAL_POLL_S = 2
REFUSED = (401, 403)

PROVISION = "provision deploy/grafana/container as docs/grafana.md shows"


class QueryFailed(Exception):
    """A failure after which the remaining checks would tell nothing."""


async def check_grafana(url: str, run: Run | None) -> AsyncIterator[Finding]:
    async with httpx.AsyncClient(
        base_url=url, timeout=TIMEOUT_S, trust_env=False, verify=ssl.create_default_context()
    ) as client:
        try:
            yield await _health(client, url)
            yield await _writes(client)
            dashboard = await _dashboard(client)
            yield Finding("ok", "anyone may open the run dashboard")
            if run is None:
                yield Finding("warn", "No recent run to query: run a lab, and ask again.")
                return
            for store in TEXT_KEYS:
                yield await _store(client, store, dashboard, run)
        except QueryFailed as failure:
            yield Finding("FAIL", str(failure))
        except httpx.HTTPError as error:
            reason = _quote(str(error) or type(error).__name__)
            fix = "start it, or correct RINGSIDE_GRAFANA_URL"
            yield Finding("FAIL", f"{url} does not answer ({reason}): {fix}.")


async def _health(client: httpx.AsyncClient, url: str) -> Finding:
    response = await client.get("/api/health")
    if response.is_redirect:
        raise QueryFailed(
            f"{url} redirects to {_quote(response.headers.get('location', ''))}: set "
            "RINGSIDE_GRAFANA_URL to the final address, and let a proxy strip its sub-path."
        )
    health = _json(response)
    if "database" not in health:
        raise QueryFailed(
            f"{url}/api/health answered {response.status_code}, and not as Grafana does: "
            "start Grafana, or correct RINGSIDE_GRAFANA_URL, sub-path included."
        )
    if health["database"] != "ok":
        raise QueryFailed("Its database is failing: free space on its volume, and restart it.")
    version = f"version {_quote(health['version'])} " if "version" in health else ""
    return Finding("ok", f"{version}at {url} is healthy")


async def _writes(client: httpx.AsyncClient) -> Finding:
    # Grafana checks the right to save before it reads the body, and this one is no dashboard.
    # So the status tells whether a write would be allowed, and nothing can be saved.
    status = (await client.post("/api/dashboards/db", json=[])).status_code
    if status in REFUSED:
        return Finding("ok", "anonymous writes are refused")
    fix = "set GF_AUTH_ANONYMOUS_ORG_ROLE=Viewer"
    if status == httpx.codes.BAD_REQUEST:
        return Finding("FAIL", f"Anyone may change its dashboards: {fix}.")
    return Finding("FAIL", f"An anonymous write was answered {status}, and not refused: {fix}.")


async def _dashboard(client: httpx.AsyncClient) -> JsonObject:
    response = await client.get(f"/api/dashboards/uid/{DASHBOARD_UID}")
    if response.status_code in REFUSED:
        raise QueryFailed(
            "Readers cannot open the dashboard without signing in: "
            "set GF_AUTH_ANONYMOUS_ENABLED=true and GF_AUTH_ANONYMOUS_ORG_ROLE=Viewer."
        )
    dashboard = _json(response).get("dashboard")
    if not isinstance(dashboard, dict):
        raise QueryFailed(
            f"It has no dashboard {DASHBOARD_UID} ({response.status_code}): {PROVISION}."
        )
    return dashboard


async def _store(client: httpx.AsyncClient, store: str, dashboard: JsonObject, run: Run) -> Finding:
    assert run.started_at
    assert run.ended_at
    link = final_links(str(client.base_url), run.id, run.started_at, run.ended_at, run.trace_id)[0]
    view = View.of(link.url)
    try:
        asked = [query for query in queries(dashboard, view) if query.store == store and query.text]
    except (LookupError, TypeError, AttributeError):
        asked = []
    if not asked:
        raise QueryFailed(f"Its dashboard is not the one that Ringside ships: {PROVISION}.")
    while True:
        finding = await _ask_all(client, asked, view, run)
        if finding.verdict == "ok" or now() > run.ended_at + ARRIVAL:
            return finding
        await asyncio.sleep(ARRIVAL_POLL_S)


async def _ask_all(client: httpx.AsyncClient, asked: list[Query], view: View, run: Run) -> Finding:
    store = asked[0].store
    with_data = 0
    for query in asked:
        answer = await _ask(client, query, view)
        if isinstance(answer, str):
            return Finding(
                "FAIL",
                f'The query of "{clip(query.panel)}" failed ({answer}): check that the data source '
                f"with uid {store} exists, and that {store.title()} is up and was sent the run.",
            )
        with_data += answer
    # Which graphs have data depends on the lab, and a table of words gives no metric at all.
    numbers = [cell for row in run.rows for cell in row.values() if type(cell) in (int, float)]
    needed = min(len(numbers), 1) if store == "prometheus" else len(asked)
    tally = f"{with_data} of {len(asked)} queries to {store.title()} have data for run {run.id}"
    if with_data >= needed:
        return Finding("ok", tally)
    fix = "point RINGSIDE_OTLP_ENDPOINT at this Grafana's collector, and run a lab again"
    return Finding("FAIL", f"Only {tally}: {fix}.")


async def _ask(client: httpx.AsyncClient, query: Query, view: View) -> bool | str:
    """Whether the query has data, or else its error."""
    target = query.target | {"refId": "A", "intervalMs": 1000, "maxDataPoints": 1000}
    if query.is_trace_id:
        target["queryType"] = "traceId"
    body = {"from": str(view.from_ms), "to": str(view.to_ms), "queries": [target]}
    response = await client.post("/api/ds/query", json=body)
    answer = _json(response)
    try:
        result = answer["results"].get("A", {})
        if result.get("error"):
            return _quote(result["error"])
        return any(any(frame["data"]["values"]) for frame in result.get("frames") or ())
    except (LookupError, TypeError, AttributeError):
        return _quote(answer.get("message", f"status {response.status_code}"))


def _json(response: httpx.Response) -> JsonObject:
    """Empty unless the answer is an object."""
    try:
        found = response.json()
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def _quote(text: Any) -> str:
    return clip(str(text), MAX_QUOTED_CHARS)
