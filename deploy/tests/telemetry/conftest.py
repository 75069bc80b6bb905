"""Real runs, one straight after the other, so that a link's times also cover its neighbour."""

import os
import shutil
from pathlib import Path

import pytest

from rig.backend import Backend
from rig.instance import Instance
from rig.podman import release_cache
from ringside import checkout
from ringside.runner.engine.toolchain_podman import toolchain_podman

from . import programs

# A name that never resolves. Nothing asks it: the links are only read.
PUBLIC_URL = "https://ringside.invalid/class/grafana"
PARAMS = [
    {"conns": 4, "payload_bytes": 64, "duration_s": 2},
    {"conns": 9, "payload_bytes": 512, "duration_s": 1},
]
# Each has two containers, and the second has words for results.
OTHER_LABS = ["reuseport", "seccomp-gate"]


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("stack")


@pytest.fixture(scope="session")
def instance(folder):
    toolchain = Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("RINGSIDE_")}
    # An engine of the host's stays out of sight, so that no image is left in it.
    (folder / "bin").mkdir()
    for found in filter(None, map(shutil.which, ["newuidmap", "newgidmap", "sleep"])):
        (folder / "bin" / Path(found).name).symlink_to(found)
    paths = {"PATH": str(folder / "bin"), "PYTHONPATH": str(checkout.ROOT / "backend/src")}
    yield Instance(toolchain_podman(toolchain, folder / "cache"), inherited | paths).with_settings(
        port=0,
        data_dir=folder / "data",
        cache_dir=folder / "cache",
        build_dir=os.environ["RINGSIDE_BUILD_DIR"],
        toolchain_dir=toolchain,
    )
    release_cache(folder / "cache")


@pytest.fixture(scope="session")
def prometheus(folder):
    with programs.prometheus(folder) as running:
        yield running


@pytest.fixture(scope="session")
def runs(instance, prometheus, folder):
    """The backend and the Collector have both stopped, so nothing is still on its way."""
    with (
        programs.collector(folder, prometheus.url) as endpoint,
        Backend(instance.with_settings(otlp_endpoint=endpoint, grafana_url=PUBLIC_URL)) as backend,
    ):
        finished = [backend.finish("three-servers", **params) for params in PARAMS]
        finished += [backend.finish(lab) for lab in OTHER_LABS]
    for run in finished:
        assert run["status"] == "succeeded", run["error"]
        assert all(link["url"].startswith(f"{PUBLIC_URL}/d/") for link in run["links"])
    return finished


@pytest.fixture(params=range(len(PARAMS)), ids=["first", "second"])
def run(request, runs):
    """A run with every kind of server, and so with data for every panel."""
    return runs[request.param]
