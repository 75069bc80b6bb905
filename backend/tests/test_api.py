"""The routes, over real sockets."""

import json
import re
import socket
import sqlite3
from contextlib import closing

import httpx
import pytest

from rig import trial
from rig.backend import Backend
from rig.in_process import InProcessBackend
from ringside import checkout
from ringside.api import event_routes

JSON = {"Content-Type": "application/json"}


def refusal(response: httpx.Response) -> tuple[int, str, str | None]:
    (error,) = response.json().values()
    assert set(error) == {"code", "message", "field"}
    return response.status_code, error["code"], error["field"]


def stored_runs(backend) -> int:
    with closing(sqlite3.connect(backend.instance.installation.database)) as database:
        return database.execute("SELECT count(*) FROM runs").fetchone()[0]


@pytest.fixture(scope="module")
def finished(backend):
    return backend.finish(samples=4)


def test_a_ready_backend_prints_one_url_and_is_healthy(scripted):
    with Backend(scripted.with_settings(reader_code="off")) as backend:
        assert re.findall(r"\w+://\S+", backend.output) == [backend.url]
        assert backend.api.get("/health").json() == {"status": "ok", "version": checkout.version()}


def test_labs_are_their_manifests_with_availability(backend):
    defaults = {"containers": [], "companions": [], "allows": {}}
    here = {"available": True, "reason": None, "absent_presets": {}, "absent_rows": {}}
    expected = trial.manifest(**here, **defaults)
    assert backend.api.get("/labs").json() == {"labs": [expected]}


def test_a_run_shows_its_defaults_and_columns_but_never_the_token(finished):
    assert finished["params"] == {"act": "succeed", "samples": 4, "padding_bytes": 0}
    assert finished["columns"] == trial.manifest()["columns"]
    assert "cancel_token" not in finished


def test_events_are_numbered_from_one_and_close_with_end(backend, finished):
    events = backend.events(finished)
    names = [event.event for event in events if event.event != "warning"]
    assert names == ["queued", "started", *["sample"] * 4, "summary", "end"]
    assert [int(event.id) for event in events] == list(range(1, len(events) + 1))
    assert events[-2].json()["rows"] == finished["rows"]
    assert events[-1].json() == {"status": "succeeded", "error": None}


def test_a_stream_resumes_after_any_event(backend, finished):
    events = [(event.id, event.data) for event in backend.events(finished)]
    for index, (last_id, _) in enumerate(events[:-1]):
        resumed = [(event.id, event.data) for event in backend.events(finished, after=last_id)]
        assert resumed == events[index + 1 :]


def test_a_client_that_has_the_end_is_told_to_stop_retrying(backend, finished):
    headers = {"Last-Event-ID": backend.events(finished)[-1].id}
    assert backend.api.get(f"/runs/{finished['id']}/events", headers=headers).status_code == 204


@pytest.mark.parametrize("last_id", ["x", "-1", "1.5", "9999", "9" * 5000])
def test_an_event_id_that_was_never_sent_is_refused(backend, finished, last_id):
    response = backend.api.get(f"/runs/{finished['id']}/events", headers={"Last-Event-ID": last_id})
    assert refusal(response) == (400, "unknown_event", "Last-Event-ID")


def test_a_quiet_stream_carries_keep_alives_and_is_not_compressed(backend):
    run = backend.hold()
    with backend.api.stream("GET", f"/runs/{run['id']}/events") as response:
        assert "gzip" in response.request.headers["Accept-Encoding"]
        assert "Content-Encoding" not in response.headers
        assert ": ping" in response.iter_lines()
    backend.cancel(run)


def test_no_setting_delays_a_ping_until_the_page_has_given_up(scripted, monkeypatch):
    page = (checkout.ROOT / "site/src/client/events.ts").read_text()
    silence_ms = int(re.findall(r"STREAM_SILENCE_MS = ([\d_]+)", page)[0])
    assert silence_ms > event_routes.MAX_KEEPALIVE_S * 1000
    monkeypatch.setattr(event_routes, "MAX_KEEPALIVE_S", 0.1)
    with InProcessBackend(scripted.with_settings(keepalive_s=3600)) as backend:
        run = backend.hold()
        with backend.api.stream("GET", f"/runs/{run['id']}/events") as response:
            assert ": ping" in response.iter_lines()
        backend.cancel(run)


def with_params(text: str) -> bytes:
    return b'{"lab": "trial", "params": {%s}}' % text.encode()


BAD_BODIES = {
    "unknown lab": (b'{"lab": "nope"}', 404, "unknown_lab", "lab"),
    "no lab": (b"{}", 422, "missing_field", "lab"),
    "lab as number": (b'{"lab": 1}', 422, "wrong_type", "lab"),
    "unknown field": (b'{"lab": "trial", "image": "x"}', 422, "unknown_field", "image"),
    "fresh as text": (b'{"lab": "trial", "fresh": "yes"}', 422, "wrong_type", "fresh"),
    "params as list": (b'{"lab": "trial", "params": []}', 422, "wrong_type", "params"),
    "list": (b"[]", 422, "wrong_type", None),
    "empty": (b"", 400, "invalid_json", None),
    "not UTF-8": (b'{"lab": "\xff"}', 400, "invalid_json", None),
    "lone surrogate": (rb'{"lab": "\ud800"}', 400, "invalid_json", None),
    "unknown parameter": (with_params('"nope": 1'), 422, "unknown_parameter", "nope"),
    "true": (with_params('"samples": true'), 422, "wrong_type", "samples"),
    "text": (with_params('"samples": "64"'), 422, "wrong_type", "samples"),
    "fraction": (with_params('"samples": 1.5'), 422, "wrong_type", "samples"),
    "null": (with_params('"samples": null'), 422, "wrong_type", "samples"),
    "NaN": (with_params('"samples": NaN'), 422, "wrong_type", "samples"),
    "infinite": (with_params('"samples": 1e999'), 422, "wrong_type", "samples"),
    "too low": (with_params('"samples": 0'), 422, "out_of_range", "samples"),
    "too high": (with_params('"samples": 5001'), 422, "out_of_range", "samples"),
    "huge": (with_params('"samples": ' + "9" * 4000), 422, "out_of_range", "samples"),
    "too huge to read": (with_params('"samples": ' + "9" * 9000), 400, "invalid_json", None),
    "unknown choice": (with_params('"act": "--privileged"'), 422, "out_of_range", "act"),
    "over memory": (
        with_params('"samples": 5000, "padding_bytes": 200000'),
        422,
        "over_memory_limit",
        "padding_bytes",
    ),
    "deep": (with_params('"samples": ' + "[" * 5000 + "]" * 5000), 400, "body_too_deep", None),
    "oversize": (with_params(" " * 20_000), 413, "body_too_large", None),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_bad_request_is_refused_by_name_before_anything_starts(backend, case):
    body, *expected = BAD_BODIES[case]
    before = stored_runs(backend)
    response = backend.api.post("/runs", content=body, headers=JSON)
    assert refusal(response) == tuple(expected)
    assert len(response.content) < 400
    assert stored_runs(backend) == before


def test_a_value_out_of_range_is_told_its_bounds(backend):
    response = backend.api.post("/runs", json={"lab": "trial", "params": {"samples": 0}})
    message = response.json()["error"]["message"]
    assert message == "samples must be a whole number from 1 to 5000, not 0."


def test_a_chunked_body_is_bounded_too(backend):
    response = backend.api.post("/runs", content=iter([b" " * 1000] * 20), headers=JSON)
    assert "Content-Length" not in response.request.headers
    assert refusal(response) == (413, "body_too_large", None)


def test_a_client_that_leaves_in_mid_body_does_no_harm(backend):
    url = httpx.URL(backend.url)
    with socket.create_connection((url.host, url.port)) as connection:
        connection.sendall(
            b"POST /api/v1/runs HTTP/1.1\r\nHost: localhost\r\n"
            b"Content-Type: application/json\r\nContent-Length: 99\r\n\r\n{"
        )
    assert backend.api.get("/health").status_code == 200
    assert "Traceback" not in backend.output


@pytest.mark.parametrize("media_type", [None, "text/plain", "application/x-www-form-urlencoded"])
def test_only_json_is_taken(backend, media_type):
    headers = {"Content-Type": media_type} if media_type else {}
    response = backend.api.post("/runs", content=json.dumps({"lab": "trial"}), headers=headers)
    assert refusal(response) == (415, "wrong_content_type", None)


@pytest.mark.parametrize(
    ("method", "path", "status", "code"),
    [
        ("GET", "/runs/nope", 404, "unknown_run"),
        ("GET", "/runs/%00%ff/events", 404, "unknown_run"),
        ("GET", "/nope", 404, "unknown_route"),
        ("DELETE", "/runs", 405, "wrong_method"),
    ],
)
def test_wrong_routes_get_the_same_error_shape(backend, method, path, status, code):
    assert refusal(backend.api.request(method, path)) == (status, code, None)


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example:80", "a@127.0.0.1", ""])
def test_a_name_that_is_not_ours_reaches_neither_api_nor_site(backend, host):
    for url in ("/labs", backend.url):
        assert refusal(backend.api.get(url, headers={"Host": host})) == (403, "wrong_host", None)


@pytest.mark.parametrize("host", ["localhost:1", "LOCALHOST", "[::1]:8080", "192.0.2.7"])
def test_localhost_and_addresses_are_ours(backend, host):
    assert backend.api.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_cannot_start_a_run(backend, headers):
    response = backend.api.post("/runs", json={"lab": "trial"}, headers=headers)
    assert refusal(response) == (403, "wrong_origin", None)


def test_our_own_page_can(backend):
    headers = {"Origin": backend.url.rstrip("/"), "Sec-Fetch-Site": "same-origin"}
    response = backend.api.post("/runs", json={"lab": "trial"}, headers=headers)
    assert backend.wait_for(response.json(), "end")["status"] == "succeeded"


def test_openapi_describes_every_route_and_no_page_loads_from_elsewhere(backend):
    paths = backend.api.get("/openapi.json").json()["paths"]
    manual = (checkout.ROOT / "docs/api.md").read_text()
    documented = set(re.findall(r"^\| `(GET|POST) (/[^`?]+)", manual, flags=re.MULTILINE))
    served = {(m.upper(), path.removeprefix("/api/v1")) for path in paths for m in paths[path]}
    assert served == documented
    body = paths["/api/v1/runs"]["post"]["requestBody"]["content"]["application/json"]
    assert list(body["schema"]["properties"]) == ["lab", "params", "vary", "fresh", "priority"]
    for page in ("docs", "redoc", "api/docs", "api/v1/docs"):
        assert backend.api.get(backend.url + page).status_code == 404
