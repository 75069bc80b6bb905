"""Fixtures that give an instance of Ringside, on the scripted runner or on a real engine."""

import os
import shutil
from pathlib import Path

import hypothesis
import pytest

from cluster import node
from cluster.deployed import deployed_cluster
from rig import dockerd, trial
from rig.cluster_instance import ClusterInstance, way_in
from rig.in_process import InProcessBackend
from rig.instance import Instance
from rig.podman import release_cache
from ringside import checkout
from ringside.runner.engine.client import Engine
from ringside.runner.engine.toolchain_podman import toolchain_podman

hypothesis.settings.register_profile("quick", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("quick")

# All that Ringside finds on PATH. A Podman of the host's is left out, so it is never touched.
HOST_PROGRAMS = ["docker", "newuidmap", "newgidmap", "sleep"]
# Every fixture that reaches an engine is built on one of these.
ENGINE_FIXTURES = {"podman_instance", "engine_instance", "runner_instance"}


def pytest_configure(config):
    config.addinivalue_line("markers", "engine: needs a container engine, as its fixtures show")


def pytest_itemcollected(item):
    if ENGINE_FIXTURES.intersection(item.fixturenames):
        item.add_marker("engine")


@pytest.fixture(scope="session")
def scripted_instance(tmp_path_factory) -> Instance:
    """Its commands find no engine and no build, and its runs go to the scripted runner."""
    folder = tmp_path_factory.mktemp("scripted")
    environment = {
        "PATH": str(folder),
        "HOME": str(folder),
        "PYTHONPATH": f"{checkout.ROOT / 'backend/src'}:{Path(__file__).parent}",
    }
    return Instance(None, environment, module="rig.scripted").with_settings(
        port=0,
        data_dir=folder / "data",
        site_dir=folder / "site",
        labs_dir=trial.write_catalogue(folder / "labs"),
    )


@pytest.fixture
def scripted(scripted_instance, tmp_path) -> Instance:
    """A new installation, on the scripted runner."""
    return scripted_instance.with_settings(data_dir=tmp_path / "data")


@pytest.fixture(scope="module")
def backend(scripted_instance, tmp_path_factory):
    """In process, with one slot and room for three to wait. Tests leave it idle."""
    instance = scripted_instance.with_settings(
        data_dir=tmp_path_factory.mktemp("data"), max_queued=3, keepalive_s=0.2
    )
    with InProcessBackend(instance) as running:
        yield running


@pytest.fixture(scope="session")
def toolchain() -> Path:
    if "RINGSIDE_TOOLCHAIN_DIR" not in os.environ:
        pytest.fail("These tests need the toolchain: use `npm run -s env -- pytest backend`.")
    return Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])


@pytest.fixture(scope="session")
def trial_build(toolchain, tmp_path_factory) -> Path:
    # Not the temporary folder itself, which the temporary account could not enter.
    return trial.build(toolchain, tmp_path_factory.mktemp("trial") / "build")


@pytest.fixture(scope="session")
def podman_instance(toolchain, trial_build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("instance")
    (folder / "bin").mkdir()
    for name in HOST_PROGRAMS:
        if program := shutil.which(name):
            (folder / "bin" / name).symlink_to(program)
    session = ("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS")
    environment = {name: os.environ[name] for name in session if name in os.environ} | {
        "PATH": str(folder / "bin"),
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "PYTHONPATH": str(checkout.ROOT / "backend/src"),
        "DOCKER_HOST": "unix:///nonexistent/docker.sock",
    }
    yield Instance(toolchain_podman(toolchain, folder / "cache"), environment).with_settings(
        runner="podman",
        port=0,
        data_dir=folder / "data",
        cache_dir=folder / "cache",
        site_dir=folder / "site",
        labs_dir=trial.write_catalogue(folder / "labs"),
        build_dir=trial_build,
        toolchain_dir=toolchain,
    )
    release_cache(folder / "cache")


@pytest.fixture(scope="session")
def docker_instance(podman_instance):
    if reason := dockerd.why_unavailable():
        pytest.skip(reason)
    with dockerd.private_dockerd() as host:
        reach = {"DOCKER_HOST": host, "HOME": podman_instance.environment["HOME"]}
        engine = Engine("docker", "Docker", shutil.which("docker"), reach)
        yield Instance(engine, podman_instance.environment | reach).with_settings(runner="docker")


@pytest.fixture(scope="module", params=["podman", "docker"])
def engine_instance(request, tmp_path_factory) -> Instance:
    """An installation for a whole module, on each engine in turn."""
    instance = request.getfixturevalue(f"{request.param}_instance")
    return instance.with_settings(data_dir=tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def cluster(toolchain, podman_instance):
    if reason := node.why_unavailable():
        pytest.skip(reason)
    with deployed_cluster(toolchain, podman_instance.engine) as running:
        yield running


@pytest.fixture(scope="session")
def kubernetes_instance(cluster, podman_instance):
    """With one slot of one CPU, so that two installations fit on a node with two."""
    with way_in(cluster) as (_, port):
        instance = ClusterInstance(
            podman_instance.engine, podman_instance.environment, cluster=cluster
        )
        yield instance.with_environment(KUBECONFIG=cluster.kubeconfig(port)).with_settings(
            runner="kubernetes",
            kubernetes_slots=1,
            kubernetes_cpus=1,
            build_dir=podman_instance.settings.build_dir,
        )


@pytest.fixture(
    scope="module",
    params=["podman", "docker", pytest.param("kubernetes", marks=pytest.mark.kubernetes)],
)
def runner_instance(request, tmp_path_factory) -> Instance:
    """As `engine_instance`, and on a cluster too."""
    instance = request.getfixturevalue(f"{request.param}_instance")
    return instance.with_settings(data_dir=tmp_path_factory.mktemp("data"))


@pytest.fixture
def instance(podman_instance, tmp_path) -> Instance:
    """A new installation, on Podman."""
    return podman_instance.with_settings(data_dir=tmp_path / "data")


@pytest.fixture(scope="session")
def one_slot() -> tuple[str, ...]:
    """A launcher that leaves Ringside one slot, however large the host."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return (shutil.which("taskset"), "--cpu-list", cpus)
