"""A site hosted apart may use the API if its origin is allowed, and no other may."""

import re

import pytest

from rig.in_process import InProcessBackend

SITE = "https://book.example"
FROM_SITE = {"Origin": SITE, "Sec-Fetch-Site": "cross-site"}
ALLOW_ORIGIN = "Access-Control-Allow-Origin"


@pytest.fixture(scope="module")
def shared(scripted_instance, tmp_path_factory):
    instance = scripted_instance.with_settings(
        data_dir=tmp_path_factory.mktemp("data"),
        allowed_origins=f"http://localhost:4321,{SITE}",
        base_path="/lab",
        max_queued=1,
    )
    with InProcessBackend(instance) as running:
        yield running


def preflight(backend, origin: str, method: str = "POST", header: str = "content-type"):
    asked = {
        "Origin": origin,
        "Access-Control-Request-Method": method,
        "Access-Control-Request-Headers": header,
        "Access-Control-Request-Private-Network": "true",
    }
    return backend.api.options("/runs", headers=asked)


def cors_headers(response) -> list[str]:
    return [name for name in response.headers if name.startswith("access-control-")]


@pytest.mark.parametrize(
    ("method", "header"),
    [("POST", "content-type"), ("POST", "authorization"), ("GET", "last-event-id")],
)
def test_the_preflight_passes_without_credentials(shared, method, header):
    response = preflight(shared, SITE, method, header)
    assert (response.status_code, response.headers[ALLOW_ORIGIN]) == (200, SITE)
    assert header in response.headers["Access-Control-Allow-Headers"].lower()
    assert response.headers["Access-Control-Allow-Private-Network"] == "true"
    assert "access-control-allow-credentials" not in cors_headers(response)


def test_the_site_can_start_watch_and_cancel_and_read_a_refusal(shared):
    def post(path, body, **headers):
        response = shared.api.post(path, json=body, headers=FROM_SITE | headers)
        assert response.headers[ALLOW_ORIGIN] == SITE
        assert response.headers["Vary"] == "Origin"
        return response

    request = {"lab": "trial", "params": {"act": "hold"}, "fresh": True}
    running, waiting = post("/runs", request).json(), post("/runs", request).json()
    full = post("/runs", request)
    assert (full.status_code, full.headers["Access-Control-Expose-Headers"]) == (429, "Retry-After")
    assert post("/runs", request, Host="other.example").json()["error"]["code"] == "wrong_host"
    for run in (waiting, running):
        cancelled = post(f"/runs/{run['id']}/cancel", {"cancel_token": run["cancel_token"]})
        assert cancelled.json()["status"] == "cancelled"

    resuming = FROM_SITE | {"Last-Event-ID": "1"}
    stream = shared.api.get(f"/runs/{running['id']}/events", headers=resuming)
    assert stream.headers[ALLOW_ORIGIN] == SITE
    assert re.findall(r"^id: (\d+)", stream.text, re.MULTILINE)[0] == "2"


@pytest.mark.parametrize(
    "origin",
    [
        "http://book.example",
        "https://book.example:8443",
        "https://book.example.evil.example",
        "https://www.book.example",
        "null",
    ],
)
def test_an_origin_that_is_nearly_allowed_is_not(shared, origin):
    headers = FROM_SITE | {"Origin": origin}
    started = shared.api.post("/runs", json={"lab": "trial"}, headers=headers)
    asked, read = preflight(shared, origin), shared.api.get("/labs", headers=headers)
    assert (started.status_code, asked.status_code) == (403, 403)
    assert cors_headers(started) == cors_headers(asked) == cors_headers(read) == []
    assert read.headers["Vary"] == "Origin"


def test_only_the_api_is_shared(shared):
    assert cors_headers(shared.api.get(shared.url, headers=FROM_SITE)) == []


def test_by_default_no_origin_is_allowed(backend):
    assert cors_headers(preflight(backend, SITE)) == []
    assert cors_headers(backend.api.get("/labs", headers=FROM_SITE)) == []
