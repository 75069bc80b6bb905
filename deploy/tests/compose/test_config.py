"""What compose.yml promises, as Compose itself reads it. No engine is needed."""

import json
import re
from pathlib import Path

import pytest

from bootstrap import conda
from compose_stack import COMPOSE_FILE, compose
from ringside.checkout import ROOT
from ringside.config.settings import PREFIX, Settings

CONTAINERFILE = (ROOT / "deploy/compose/Containerfile").read_text()
LGTM = json.loads((ROOT / "deploy/grafana/lgtm.json").read_text())["services"]["lgtm"]
EXAMPLE = dict(re.findall(r"^#(\w+)=(.*)", (ROOT / ".env.example").read_text(), re.MULTILINE))
# These describe the inside of the image, but for the course, which only a file can hold.
NOT_FOR_THE_OPERATOR = {"runner", "cache_dir", "labs_dir", "site_dir", "toolchain_dir", "course"}


def services(env_file="/dev/null", **variables: str) -> dict:
    result = compose("config", "--format=json", env=variables, env_file=env_file)
    assert result.stderr == ""
    return json.loads(result.stdout)["services"]


def published(configured: dict) -> dict:
    return {
        name: [(port["host_ip"], port["published"], port["target"]) for port in service["ports"]]
        for name, service in configured.items()
    }


@pytest.fixture(scope="module")
def default() -> dict:
    """A clean clone: no .env and no variable."""
    return services()


def test_only_the_site_and_grafana_are_published_and_only_on_loopback(default):
    assert published(default) == {
        "site": [("127.0.0.1", "8080", 8080)],
        "lgtm": [("127.0.0.1", "3000", 3000)],
    }


def test_empty_settings_publish_nothing_more(default):
    assert published(services(**dict.fromkeys(EXAMPLE, ""))) == published(default)


def test_anonymous_users_are_viewers_and_there_is_no_default_password(default):
    environment = default["lgtm"]["environment"]
    assert environment["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"
    assert environment["GF_SECURITY_ADMIN_PASSWORD"] == ""
    assert EXAMPLE["RINGSIDE_GRAFANA_ADMIN_PASSWORD"] == ""
    # The script that replaces an empty password with a random one.
    assert "/ringside/start.sh" in default["lgtm"]["command"]


def test_lgtm_is_what_deploy_grafana_describes(default):
    lgtm = default["lgtm"]
    for key in ("image", "command", "cap_drop", "cap_add", "security_opt"):
        assert lgtm[key] == LGTM[key]
    assert lgtm["healthcheck"]["test"] == LGTM["healthcheck"]["test"]
    assert lgtm["environment"].items() >= LGTM["environment"].items()
    binds = [mount for mount in lgtm["volumes"] if mount["type"] == "bind"]
    assert {mount["target"] for mount in binds} == {v.split(":")[1] for v in LGTM["volumes"]}
    assert all(mount["read_only"] and Path(mount["source"]).exists() for mount in binds)
    # With one of these the image would forward everything that it receives.
    assert not [name for name in lgtm["environment"] if name.startswith("OTEL_")]


def test_images_are_pinned(default):
    base = default["site"]["build"]["args"]["BASE_IMAGE"]
    assert re.fullmatch(r"debian:\d+\.\d+-slim", base)
    assert f"ARG BASE_IMAGE={base}\n" in CONTAINERFILE
    assert EXAMPLE["RINGSIDE_BASE_IMAGE"] == base
    assert set(re.findall(r"^FROM (\S+)", CONTAINERFILE, re.M)) == {"${BASE_IMAGE}", "tools"}
    assert re.search(r"grafana/otel-lgtm:\d+\.\d+\.\d+$", default["lgtm"]["image"])


def test_the_image_runs_the_python_that_the_tests_run():
    def python(name: str) -> list[str]:
        specs = conda.read_specs(conda.PINS / f"{name}.linux-64.lock")
        return [spec for spec in specs if spec.startswith("python=")]

    assert python("runtime") == python("toolchain") != []


@pytest.mark.parametrize("name", ["site", "lgtm"])
def test_each_service_stands_alone_with_its_data_in_a_volume_and_bounded_logs(default, name):
    service = default[name]
    (volume,) = [mount for mount in service["volumes"] if mount["type"] == "volume"]
    assert volume["target"] == service["environment"].get("RINGSIDE_DATA_DIR", "/data")
    assert service["logging"]["options"].keys() == {"max-size", "max-file"}
    assert service["healthcheck"]["test"][0] == "CMD"
    assert service["cap_drop"] == ["ALL"]
    assert not service.keys() & {"depends_on", "privileged", "network_mode", "pid"}


def test_only_the_backend_gets_the_socket():
    holders = [
        name
        for name, service in services(RINGSIDE_ENGINE_SOCKET="/the/socket").items()
        if any(mount["source"] == "/the/socket" for mount in service["volumes"])
    ]
    assert holders == ["site"]


@pytest.mark.parametrize(
    ("variables", "url", "days"),
    [
        ({}, "http://localhost:3000", "7"),
        ({"RINGSIDE_GRAFANA_PORT": "3001"}, "http://localhost:3001", "7"),
        (
            {"RINGSIDE_GRAFANA_URL": "https://a.example/g", "RINGSIDE_GRAFANA_RETENTION_DAYS": "2"},
            "https://a.example/g",
            "2",
        ),
    ],
)
def test_the_backend_and_grafana_agree_on_the_address_and_the_retention(variables, url, days):
    configured = services(**variables)
    site, lgtm = configured["site"]["environment"], configured["lgtm"]["environment"]
    assert (site["RINGSIDE_GRAFANA_URL"], site["RINGSIDE_GRAFANA_RETENTION_DAYS"]) == (url, days)
    assert (lgtm["GF_SERVER_ROOT_URL"], lgtm["RETENTION_DAYS"]) == (url, days)


def test_telemetry_can_be_switched_off():
    off = {"RINGSIDE_GRAFANA_URL": "", "RINGSIDE_OTLP_ENDPOINT": ""}
    assert services(**off)["site"]["environment"].items() >= off.items()


def test_the_example_settings_are_accepted_by_compose_and_by_the_backend(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("".join(f"{k}={v}\n" for k, v in EXAMPLE.items()))
    site = services(tmp_path / ".env")["site"]
    assert site["build"]["args"]["RINGSIDE_BASE_PATH"] == "/ringside"
    for name, value in site["environment"].items():
        monkeypatch.setenv(name, value)
    assert Settings().allowed_hosts == ("labs.example.org",)


def test_the_example_and_the_docs_name_every_setting():
    text = COMPOSE_FILE.read_text()
    read = {*re.findall(r"\$\{(RINGSIDE_\w+)", text), *re.findall(r"(RINGSIDE_\w+):\n", text)}
    assert EXAMPLE.keys() == read
    assert set(re.findall(r"RINGSIDE_\w+", (ROOT / "docs/compose.md").read_text())) >= read


def test_every_setting_of_the_backend_reaches_it(default):
    reached = {*default["site"]["environment"], *re.findall(r"(RINGSIDE_\w+)=", CONTAINERFILE)}
    # Compose runs the labs on an engine, never on a cluster.
    names = {name for name in Settings.model_fields if not name.startswith("kubernetes_")}
    names -= NOT_FOR_THE_OPERATOR
    assert {PREFIX + name.upper() for name in names} <= reached
