"""`ringside start --grafana` on real engines.

The image is a stand-in with a shell in it. These tests show how the container is made and removed,
and nothing about Grafana.
"""

import dataclasses
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from rig.backend import Backend
from rig.instance import Instance
from rig.waiting import until
from ringside.grafana.definition import FRAGMENT, load_definition
from ringside.runner.engine.rootless import tun_problem

STAND_IN = "localhost/ringside-grafana-stand-in:1"
SCRIPTS = {
    "otel-lgtm/run-all.sh": """
        if [[ -e /data/broken ]]; then echo "no room for Loki" >&2; exit 1; fi
        trap 'echo stopped >>/data/diary; exit' TERM
        echo "started $RETENTION" >>/data/diary
        : >/tmp/up
        sleep 600 & wait
    """,
    "bin/curl": "[[ -e /tmp/up ]]",
}
WITHOUT = "Labs run without Grafana, as "


@dataclasses.dataclass(frozen=True)
class GrafanaInstance(Instance):
    """Always names the image, so that no test asks a public registry for the real one."""

    image: str = STAND_IN
    port: int = 0

    def spawn(self, *arguments, **streams):
        flags = ["--grafana", f"--grafana-image={self.image}", f"--grafana-port={self.port}"]
        return super().spawn(*arguments, *flags, **streams)

    @property
    def name(self):
        return f"ringside-grafana-{self.installation.id}"

    def inside(self, script):
        return self.ask_engine("exec", self.name, "bash", "-c", script)


def beside(instance, **choices):
    return GrafanaInstance(instance.engine, instance.environment, **choices)


def line_with(text, backend):
    def found():
        return next((line for line in backend.output.splitlines() if text in line), None)

    return until(found, f'"{text}"')


def grafana_url(backend):
    line = line_with("Grafana", backend)
    assert line.startswith("Grafana is at "), line
    return line.split()[3].rstrip("/,")


@pytest.fixture(scope="module")
def with_stand_in(engine_instance, tmp_path_factory):
    if os.geteuid() != 0 and (problem := tun_problem()):
        pytest.skip(problem)
    context = tmp_path_factory.mktemp("stand-in")
    files = {f"bin/{name}": shutil.which(name) for name in ("bash", "sleep")}
    listing = subprocess.check_output(["ldd", *files.values()], text=True)
    files |= {path[1:]: path for path in re.findall(r"(/\S+) \(0x", listing)}
    for place in [*files, *SCRIPTS, "tmp/empty"]:
        target = context / "rootfs" / place
        target.parent.mkdir(parents=True, exist_ok=True)
        script = f"#!/bin/bash\n{SCRIPTS.get(place, '')}".encode()
        target.write_bytes(Path(files[place]).read_bytes() if place in files else script)
        target.chmod(0o755)
    (context / "Dockerfile").write_text("FROM scratch\nCOPY rootfs /\nENV PATH=/bin\n")
    flags = engine_instance.engine.build_flags
    engine_instance.ask_engine("build", *flags, f"--tag={STAND_IN}", str(context))
    return engine_instance


@pytest.fixture
def lgtm(with_stand_in, tmp_path):
    return beside(with_stand_in.with_settings(data_dir=tmp_path / "data"))


def test_it_runs_on_loopback_for_viewers_and_runs_link_to_it(lgtm):
    with Backend(lgtm.with_settings(grafana_retention_days=3)) as backend:
        url = grafana_url(backend)
        [facts] = json.loads(lgtm.ask_engine("container", "inspect", lgtm.name))
        ports = facts["HostConfig"]["PortBindings"]
        assert {port: [on["HostIp"] for on in ports[port]] for port in ports} == {
            "3000/tcp": ["127.0.0.1"],
            "4318/tcp": ["127.0.0.1"],
        }
        assert url == f"http://127.0.0.1:{ports['3000/tcp'][0]['HostPort']}"
        assert "GF_AUTH_ANONYMOUS_ORG_ROLE=Viewer" in facts["Config"]["Env"]
        assert f"GF_SERVER_ROOT_URL={url}/" in facts["Config"]["Env"]
        assert lgtm.inside("echo $(</data/diary)") == "started 72h\n"
        status = lgtm.inside('echo "$(</proc/1/status)"')
        assert "CapEff:\t0000000000000002" in status
        assert "NoNewPrivs:\t1" in status
        for mount in load_definition().volumes:
            source, target, _ = mount.split(":")
            assert lgtm.inside(f"[[ -r {target} && ! -w {target} ]] && echo read") == "read\n"
            assert (FRAGMENT.parent / source).exists()

        secrets = lgtm.installation.data_dir / "grafana.env"
        password = secrets.read_text().strip().partition("=")[2]
        assert secrets.stat().st_mode & 0o777 == 0o600
        assert len(password) == 32
        assert lgtm.inside("echo $GF_SECURITY_ADMIN_PASSWORD") == f"{password}\n"
        assert password not in backend.output + str(facts["Config"].get("CreateCommand"))

        run = backend.finish(act="traced")
        assert run["status"] == "succeeded"
        assert run["links"][0]["url"].startswith(f"{url}/d/ringside-run?var-run={run['id']}")
        # Nothing listens in the stand-in, so this shows that the run's telemetry was sent there.
        assert f"http://127.0.0.1:{ports['4318/tcp'][0]['HostPort']}" in backend.output
    assert lgtm.containers() == []


def test_a_crash_removes_it_and_the_next_start_finds_its_data_and_password(lgtm):
    public = "https://example.org/grafana"
    with Backend(lgtm) as backend:
        grafana_url(backend)
        password = lgtm.inside("echo $GF_SECURITY_ADMIN_PASSWORD")
        backend.stop(signal.SIGKILL)
        until(lambda: not lgtm.containers(), "the container's removal")
    with Backend(lgtm.with_settings(grafana_url=public)) as backend:
        assert grafana_url(backend) == public
        assert lgtm.inside("echo $(</data/diary)") == "started 168h stopped started 168h\n"
        assert lgtm.inside("echo $GF_SECURITY_ADMIN_PASSWORD") == password


def test_a_container_that_dies_or_never_comes_up_takes_the_links_with_it(lgtm):
    with Backend(lgtm) as backend:
        grafana_url(backend)
        lgtm.inside(": >/data/broken")
        lgtm.ask_engine("kill", lgtm.name)
        assert "its container stopped" in line_with(WITHOUT, backend)
        assert backend.finish()["links"] == []
    with Backend(lgtm) as backend:
        assert "no room for Loki" in line_with(WITHOUT, backend)
        assert lgtm.containers() == []


def test_a_taken_port_names_the_option(lgtm):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with Backend(dataclasses.replace(lgtm, port=port)) as backend:
            line = line_with(WITHOUT, backend)
    assert f"port {port}" in line
    assert "--grafana-port" in line


def test_without_the_image_it_says_so_in_one_line_and_labs_run_without_links(engine_instance):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        image = f"127.0.0.1:{closed.getsockname()[1]}/lgtm:1"
        instance = beside(
            engine_instance.with_settings(grafana_url="https://example.org"), image=image
        )
        with Backend(instance) as backend:
            line = line_with(WITHOUT, backend)
            run = backend.finish(act="traced")
            assert backend.output.splitlines()[-1] == line
    assert f"{image} could not be pulled" in line
    assert "dial tcp" in line
    assert (run["status"], run["links"]) == ("succeeded", [])
    assert "telemetry_undelivered" not in [warning["code"] for warning in run["warnings"]]


def test_a_pull_that_hangs_holds_up_neither_labs_nor_a_stop(instance):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(45)
        with Backend(
            beside(instance, image=f"127.0.0.1:{silent.getsockname()[1]}/lgtm:1")
        ) as backend:
            pulling, _ = silent.accept()
            with pulling:
                assert backend.finish()["status"] == "succeeded"
                assert backend.stop() == 0
                pulling.settimeout(45)
                while pulling.recv(4096):  # Ends as the engine's client does.
                    pass
    assert instance.containers() == []


def test_two_collectors_are_refused(scripted):
    result = beside(scripted.with_settings(otlp_endpoint="http://127.0.0.1:1")).ringside("start")
    assert result.returncode == 4
    assert "RINGSIDE_OTLP_ENDPOINT" in result.stderr


@pytest.mark.parametrize("choice", [{"port": 65536}, {"port": -1}, {"image": "--privileged"}])
def test_a_bad_option_is_refused_before_anything_starts(scripted, choice):
    result = beside(scripted, **choice).ringside("start")
    assert result.returncode == 2
    assert "is not" in result.stderr
    assert not scripted.installation.data_dir.exists()
