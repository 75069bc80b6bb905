"""A hosted class, as its operator sees it: forwarded headers, the log, metrics and `doctor`."""

import json
import resource
import shutil
import stat

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from rig.backend import Backend
from rig.waiting import TIMEOUT_S, until
from ringside.api.connections import WANTED_FILES

CODE = "k7-q2x"
NAME = "Student 1"
PROXY = "127.0.0.2"
SOFT_FILES = 1024


class JsonBackend(Backend):
    @property
    def records(self) -> list[dict]:
        return [json.loads(line) for line in self.output.split("\n")[:-1]]

    def _printed_url(self) -> str | None:
        assert self.process.poll() is None, self.output
        return next((line["url"] for line in self.records if line["event"] == "ready"), None)


def bearer(token: str) -> dict:
    return {"Authorization": f"Bearer {token}"}


@pytest.fixture(scope="module")
def hosted(scripted_instance, tmp_path_factory):
    launcher = (shutil.which("prlimit"), f"--nofile={SOFT_FILES}:")
    instance = scripted_instance.with_launcher(*launcher).with_settings(
        data_dir=tmp_path_factory.mktemp("data"),
        public_url="https://labs.example:443/course",
        allowed_hosts="other.example",
        trusted_proxies=PROXY,
        class_code=CODE,
        log_format="json",
    )
    with JsonBackend(instance) as running:
        yield running


@pytest.fixture(scope="module")
def student(hosted) -> str:
    return hosted.api.post("/class/join", json={"code": CODE, "name": NAME}).json()["token"]


@pytest.fixture(scope="module")
def run(hosted, student) -> dict:
    accepted = hosted.api.post("/runs", json={"lab": "trial"}, headers=bearer(student)).json()
    assert hosted.wait_for(accepted, "end")["status"] == "succeeded"
    return accepted


def scrape(hosted) -> dict:
    token = (hosted.instance.installation.data_dir / "metrics-token").read_text().strip()
    text = hosted.api.get("/metrics", headers=bearer(token)).raise_for_status().text
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


OTHER = {"X-Forwarded-Host": "other.example", "X-Forwarded-Proto": "https"}
PUBLIC = {"Host": "labs.example"}


@pytest.mark.parametrize(
    ("peer", "headers", "origin", "code"),
    [
        # The guard has let these through, to be told to join.
        ("127.0.0.1", PUBLIC, "https://labs.example", "join_first"),
        ("127.0.0.1", {}, "https://labs.example", "join_first"),
        (PROXY, OTHER, "https://other.example", "join_first"),
        ("127.0.0.1", {"X-Forwarded-Host": "evil.example"}, "https://labs.example", "join_first"),
        ("127.0.0.1", OTHER, "https://other.example", "wrong_origin"),
        ("127.0.0.1", PUBLIC, "https://labs.example:8443", "wrong_origin"),
        (PROXY, OTHER, "http://other.example", "wrong_origin"),
        (PROXY, {"X-Forwarded-Host": "evil.example"}, "https://evil.example", "wrong_host"),
        (PROXY, {"X-Forwarded-Host": "other.example, evil.example"}, "null", "wrong_host"),
        (PROXY, OTHER | {"Host": "evil.example"}, "https://other.example", "wrong_host"),
    ],
)
def test_only_a_trusted_proxy_is_believed_about_host_and_scheme(
    hosted, peer, headers, origin, code
):
    transport = httpx.HTTPTransport(local_address=peer, verify=False)
    with httpx.Client(transport=transport, timeout=TIMEOUT_S, trust_env=False) as client:
        response = client.post(
            f"{hosted.url}api/v1/runs", json={"lab": "trial"}, headers=headers | {"Origin": origin}
        )
    assert response.json()["error"]["code"] == code
    assert response.headers["Cache-Control"] == "no-store"
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_start_names_the_mode_and_warns_of_a_short_code(hosted):
    said = [(line["level"], line["message"]) for line in hosted.records if "message" in line]
    assert any(level == "info" and "`ringside instructor`" in text for level, text in said)
    assert any(level == "warning" and "fewer than 8" in text for level, text in said)


def test_start_raises_its_soft_limit_on_files_and_leaves_the_hard_one(hosted):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    limits = resource.prlimit(hosted.process.pid, resource.RLIMIT_NOFILE)
    assert limits == (min(hard, WANTED_FILES), hard)


def test_the_log_has_templates_and_ends_and_nothing_that_callers_sent(hosted, student, run):
    secret = hosted.instance.installation.instructor_secret()
    assert NAME in hosted.api.get("/class/export.csv", headers=bearer(secret)).text
    hosted.api.get("/runs/marker%0A%1B?marker=1")
    hosted.api.request("PURGE", "/marker")
    hosted.api.get(f"{hosted.url}run/?id={run['id']}")
    (end,) = until(lambda: [r for r in hosted.records if r["event"] == "run_ended"], "its end")
    assert (end["run"], end["lab"], end["status"]) == (run["id"][:8], "trial", "succeeded")
    assert end["run_s"] > 0

    requests = [line for line in hosted.records if line["event"] == "request"]
    assert {(line["method"], line["route"], line["status"]) for line in requests} >= {
        ("POST", "/runs", 202),
        ("GET", "/runs/{id}/events", 200),
        ("GET", "/runs/{id}", 404),
        ("other", "unrouted", 404),
        ("GET", "site", 404),
    }
    assert all(line["duration_ms"] >= 0 for line in requests)
    for private in (secret, student, run["id"], run["cancel_token"], CODE, NAME, "marker"):
        assert private.lower() not in hosted.output.lower()


def test_metrics_count_what_happened(hosted, run):
    samples = scrape(hosted)
    assert samples["ringside_runs_total", "", "trial", "succeeded"] == 1
    assert samples["ringside_http_requests_total", "POST", "/runs", "202"] == 1
    assert samples["ringside_run_seconds_sum", "trial"] > 0
    assert samples["ringside_students",] == samples["ringside_labs_available",] == 1
    assert samples["ringside_runs_queued",] == 0
    assert samples["ringside_database_bytes",] > 0


def test_callers_cannot_add_series(hosted):
    def series_after(word: str, method: str) -> set:
        for path in (f"/runs/{word}", f"/{word}", f"{hosted.url}{word}"):
            hosted.api.get(path)
            hosted.api.request(method, path)
        return set(scrape(hosted))

    scrape(hosted)
    assert series_after("one", "PUT") == series_after("two", "PATCH")


def test_metrics_need_their_token_or_the_secret_and_that_token_opens_nothing_else(hosted, student):
    file = hosted.instance.installation.data_dir / "metrics-token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    for headers in ({}, {"Authorization": "Bearer"}, bearer(student)):
        assert hosted.api.get("/metrics", headers=headers).status_code == 401
    secret = hosted.instance.installation.instructor_secret()
    assert hosted.api.get("/metrics", headers=bearer(secret)).status_code == 200
    as_scraper = bearer(file.read_text().strip())
    assert hosted.api.get("/class/students", headers=as_scraper).status_code == 401


def test_doctor_names_a_course_that_does_not_fit_and_a_disk_that_is_too_small(scripted, tmp_path):
    course = '[course]\nlabs = ["nope"]\n[course.retention]\nmax_database_mib = 1000000\n'
    (tmp_path / "course.toml").write_text(course)
    # With no engine to try, it is quick.
    result = scripted.with_settings(config=tmp_path / "course.toml", runner="docker").ringside(
        "doctor"
    )
    lines = {tuple(line.split()[:2]): line for line in result.stdout.splitlines()}
    assert "nope" in lines["FAIL", "Course"]
    is_roomy = shutil.disk_usage(tmp_path).free > 1_000_000 * 2**20
    assert "of its 1000000 MiB" in lines["ok" if is_roomy else "warn", "Disk"]
