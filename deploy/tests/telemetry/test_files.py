"""What is mounted into the LGTM container, as far as it can be checked outside it."""

import importlib
import json
import os
import re
import subprocess

import pytest
import yaml

from bootstrap.telemetry_stack import FLAGS, MODULE
from ringside.grafana.definition import load_definition
from ringside.grafana.queries import panels
from ringside.telemetry import links

from .programs import CONTAINER
from .shipped import TEXT


def start(tmp_path, **variables):
    """The environment in which the script starts the image's own."""
    given = {"PATH": os.defpath, "ADMIN_PASSWORD_FILE": str(tmp_path / "password"), **variables}
    command = ["bash", CONTAINER / "start.sh", "env"]
    output = subprocess.run(command, env=given, capture_output=True, text=True, check=True).stdout
    return dict(line.split("=", 1) for line in output.splitlines())


# The SDK prefers its newer schema. The classic one is that of the image's own dashboards.
@pytest.mark.filterwarnings("ignore:Prefer using dashboardv2")
def test_the_committed_dashboard_is_what_its_generator_writes(monkeypatch):
    monkeypatch.syspath_prepend(CONTAINER.parent)
    generator = importlib.import_module("dashboard")
    assert generator.render() == TEXT, generator.__doc__


def test_links_name_the_dashboard_its_variables_and_its_panels():
    dashboard = json.loads(TEXT)
    types = {panel["id"]: panel["type"] for panel in panels(dashboard)}
    assert len(types) == len(panels(dashboard))
    assert (types[links.TRACE_PANEL_ID], types[links.LOGS_PANEL_ID]) == ("traces", "logs")
    assert dashboard["uid"] == links.DASHBOARD_UID
    variables = [variable["name"] for variable in dashboard["templating"]["list"]]
    assert variables == [links.RUN_VARIABLE, links.TRACE_VARIABLE]


def test_no_panel_in_view_asks_for_a_trace_that_a_link_may_not_name():
    in_view = [
        target for panel in json.loads(TEXT)["panels"] for target in panel.get("targets", ())
    ]
    assert in_view
    assert "${trace:" not in json.dumps(in_view)


def test_each_service_that_would_report_to_its_makers_is_told_not_to(tmp_path):
    found = start(tmp_path)
    assert "-reporting.enabled=false" in found["LOKI_EXTRA_ARGS"].split()
    assert found["PYROSCOPE_EXTRA_ARGS"] == "-usage-stats.enabled=false"
    tempo = yaml.safe_load((CONTAINER / "tempo.yaml").read_text())
    assert tempo["usage_report"] == {"reporting_enabled": False}
    assert load_definition().environment["GF_ANALYTICS_REPORTING_ENABLED"] == "false"


def test_a_text_box_is_only_ever_used_percent_encoded():
    uses = set(re.findall(r"\$(?!\{?__)\{?[\w:]+\}?", TEXT))
    assert uses == {"${run:percentencode}", "${trace:percentencode}"}


def test_every_path_in_the_container_is_mounted():
    definition = load_definition()
    provider = yaml.safe_load((CONTAINER / "provider.yaml").read_text())["providers"][0]
    named = [*definition.command, *definition.health_command, *definition.environment.values()]
    paths = [path for path in [*named, provider["options"]["path"]] if "/ringside/" in path]
    assert len(paths) == 4
    assert "./container:/ringside:ro,z" in definition.volumes
    assert all((CONTAINER / path.removeprefix("/ringside/")).exists() for path in paths)


@pytest.mark.parametrize(("days", "hours"), [("", "168h"), ("1", "24h"), ("3650", "87600h")])
def test_all_three_stores_get_the_retention(tmp_path, days, hours):
    found = start(tmp_path, RETENTION_DAYS=days)
    assert found["PROMETHEUS_EXTRA_ARGS"].endswith(f"={hours}")
    assert f"-store.retention={hours}" in found["LOKI_EXTRA_ARGS"].split()
    tempo = yaml.safe_load((CONTAINER / "tempo.yaml").read_text())
    assert tempo["overrides"]["defaults"]["compaction"]["block_retention"] == "${RETENTION}"
    assert (found["RETENTION"], found["TEMPO_EXTRA_ARGS"]) == (hours, "-config.expand-env=true")


@pytest.mark.parametrize("days", ["0", "7d", "-1", "1.5", "08", "1 + 1"])
def test_a_bad_retention_stops_the_start(tmp_path, days):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        start(tmp_path, RETENTION_DAYS=days)
    assert "RETENTION_DAYS" in failure.value.stderr


def test_without_a_password_one_is_made_and_kept(tmp_path):
    name = "GF_SECURITY_ADMIN_PASSWORD"
    assert start(tmp_path, **{name: "chosen"})[name] == "chosen"
    made = start(tmp_path, **{name: ""})[name]
    assert len(made) >= 32
    assert start(tmp_path)[name] == made
    assert (tmp_path / "password").stat().st_mode & 0o777 == 0o600
    (tmp_path / "password").unlink()
    assert start(tmp_path)[name] != made


@pytest.mark.parametrize(("down", "said"), [("none", ""), ("3200", "Tempo is not ready\n")])
def test_the_health_check_names_the_service_that_is_down(tmp_path, down, said):
    (tmp_path / "curl").write_text(f"#!/bin/bash\n[[ $* != *:{down}/* ]]\n")
    (tmp_path / "curl").chmod(0o755)
    command = ["/bin/bash", CONTAINER / "health.sh"]
    result = subprocess.run(command, env={"PATH": tmp_path}, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1 if said else 0, said)


@pytest.mark.timeout(600)
def test_the_collectors_main_is_formatted_and_vetted():
    assert subprocess.check_output(["gofmt", "-l", MODULE], text=True) == ""
    # With the build's flags, or everything would be compiled again.
    subprocess.run(["go", "vet", *FLAGS, "./collector"], cwd=MODULE, check=True)
