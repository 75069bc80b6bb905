"""The files in deploy/proxy, on real nginx and Caddy. Grafana and sign-in are stand-ins."""

import asyncio

import httpx
import pytest
from httpx_sse import connect_sse

from ringside.cli.doctor.public_url import check_public_url

from .proxies import CLIENT, FILES, LOGIN, SESSION, replaced, reserved_port, shipped

API = "/ringside/api/v1"
FORGED = [
    ("X-Remote-User", "forged"),
    ("x-remote-user", "forged"),
    ("X-Auth-Request-User", "claimed"),
    ("X-Forwarded-For", "192.0.2.1"),
    ("X-Forwarded-Host", "forged.example"),
    ("X-Forwarded-Proto", "forged"),
    # nginx's $remote_user would be this name.
    ("Authorization", "Basic Zm9yZ2VkOng="),
]

each_proxy = pytest.mark.parametrize("name", FILES)


@each_proxy
def test_pages_and_redirects_stay_under_the_sub_path_and_on_tls(through, name):
    with through(name, shipped(name)) as client:
        for path, end, text in [
            ("/", "/ringside/", "home"),
            ("/ringside", "/ringside/", "home"),
            ("/ringside/run?id=1", "/ringside/run/?id=1", "run"),
        ]:
            page = client.get(path, follow_redirects=True)
            assert (page.url, page.text) == (client.base_url.join(end), text)
            assert "script-src 'self'" in page.headers["Content-Security-Policy"]
            assert "Strict-Transport-Security" in page.headers
        assert client.get(f"{API}/metrics").status_code == 401


@each_proxy
def test_a_signed_in_student_watches_a_live_run_and_follows_its_link(through, name):
    with through(name, shipped(name, sign_in=True)) as client:
        assert client.get(f"{API}/class", headers=FORGED).status_code == 401
        client.headers.update({"Cookie": SESSION, "Origin": str(client.base_url).rstrip("/")})
        assert client.get(f"{API}/class", headers=FORGED).json()["you"]["name"] == LOGIN

        request = {"lab": "trial", "params": {"act": "hold"}}
        run = client.post(f"{API}/runs", json=request).raise_for_status().json()
        with connect_sse(client, "GET", f"{API}/runs/{run['id']}/events") as source:
            events = source.iter_sse()
            # The run lasts until it is cancelled, so this cannot have waited for the stream's end.
            assert any(event.event == "sample" for event in events)
            live = client.get(f"{API}/runs/{run['id']}").json()
            body = {"cancel_token": run["cancel_token"]}
            client.post(f"{API}/runs/{run['id']}/cancel", json=body).raise_for_status()
            assert [e.json()["status"] for e in events if e.event == "end"] == ["cancelled"]

        link = httpx.URL(live["links"][0]["url"])
        assert link.path.startswith("/grafana/d/")
        seen = client.get(link).json()
        assert seen["path"] == link.raw_path.decode().removeprefix("/grafana")
        assert ["host", link.netloc.decode()] in seen["headers"]


@each_proxy
def test_a_client_cannot_forge_who_or_where_it_is(through, name, stand_in):
    with through(name, shipped(name), ringside=stand_in) as client:
        headers = client.get(f"{API}/class", headers=FORGED).json()["headers"]
        assert [value for _, value in headers if "forged" in value] == []
        assert [value for key, value in headers if key == "x-forwarded-for"] == [CLIENT]
        assert ["x-forwarded-proto", "https"] in headers


def doctor(backend):
    return backend.instance.with_settings(grafana_url="").ringside("doctor")


def findings(backend, monkeypatch, path: str = "") -> list[tuple[str, str]]:
    monkeypatch.setenv("SSL_CERT_FILE", backend.instance.environment["SSL_CERT_FILE"])
    found = asyncio.run(check_public_url(backend.instance.settings.public_url + path))
    return [(finding.verdict, finding.text) for finding in found]


@each_proxy
def test_the_stream_check_passes_without_signing_in(through, name, backend, monkeypatch):
    with through(name, shipped(name, sign_in=True)):
        assert [verdict for verdict, _ in findings(backend, monkeypatch)] == ["ok"]


def test_doctor_fails_through_a_proxy_that_buffers_and_names_the_fix(through, backend):
    changes = {
        "proxy_buffering off;": "proxy_ignore_headers X-Accel-Buffering;",
        "proxy_http_version 1.1;": "proxy_http_version 1.1; proxy_bind 127.0.0.3;",
    }
    with through("nginx", replaced(shipped("nginx"), changes)):
        result = doctor(backend)
    lines = {tuple(line.split()[:2]): line for line in result.stdout.splitlines()}
    assert [subject for verdict, subject in lines if verdict == "FAIL"] == ["Stream"]
    assert result.returncode == 4
    assert "proxy_buffering off;" in lines["FAIL", "Stream"]
    assert "127.0.0.3 is not trusted" in lines["warn", "Stream"]
    assert {"Engine", "io_uring", "Limits", "Pinning", "Disk", "Class"} <= {s for _, s in lines}


def test_each_other_failure_on_the_way_has_its_own_fix(through, backend, monkeypatch):
    def failure(path: str = "") -> str:
        ((verdict, text),) = findings(backend, monkeypatch, path)
        assert verdict == "FAIL"
        return text

    assert "start the proxy" in failure()
    with reserved_port() as nobody, through("nginx", shipped("nginx"), ringside=nobody):
        assert "start Ringside" in failure()
    with through("nginx", shipped("nginx")):
        assert "keep the sub-path" in failure("/wrong")
    with through("nginx", replaced(shipped("nginx", sign_in=True), {"auth_request off;": ""})):
        assert "without sign-in" in failure()
