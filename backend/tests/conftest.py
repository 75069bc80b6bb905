import os
import shutil
from pathlib import Path

import hypothesis
import pytest

from cluster import node
from cluster.deployed import deployed_cluster
from rig import dockerd, trial
from rig.backend import Backend
from rig.bench import Bench
from rig.cluster_bench import ClusterBench, way_in
from rig.podman import release_cache
from ringside import checkout
from ringside.runner.engine.client import Engine
from ringside.runner.engine.toolchain_podman import toolchain_podman

hypothesis.settings.register_profile("quick", derandomize=True, database=None, deadline=None)
hypothesis.settings.load_profile("quick")

# All that Ringside finds on PATH. A Podman of the host's is left out, so it is never touched.
HOST_PROGRAMS = ["docker", "newuidmap", "newgidmap", "sleep"]


@pytest.fixture(scope="session")
def toolchain() -> Path:
    if "RINGSIDE_TOOLCHAIN_DIR" not in os.environ:
        pytest.fail("These tests need the toolchain: use `npm run -s env -- pytest backend`.")
    return Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])


@pytest.fixture(scope="session")
def podman_bench(toolchain, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench")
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
    yield Bench(toolchain_podman(toolchain, folder / "cache"), environment).with_settings(
        runner="podman",
        port=0,
        data_dir=folder / "data",
        cache_dir=folder / "cache",
        site_dir=folder / "site",
        labs_dir=trial.write_catalogue(folder / "labs"),
        build_dir=trial.build(toolchain, folder / "build"),
        toolchain_dir=toolchain,
    )
    release_cache(folder / "cache")


@pytest.fixture(scope="session")
def docker_bench(podman_bench):
    if reason := dockerd.why_unavailable():
        pytest.skip(reason)
    with dockerd.private_dockerd() as host:
        reach = {"DOCKER_HOST": host, "HOME": podman_bench.environment["HOME"]}
        engine = Engine("docker", "Docker", shutil.which("docker"), reach)
        yield Bench(engine, podman_bench.environment | reach).with_settings(runner="docker")


@pytest.fixture(scope="module", params=["podman", "docker"])
def engine_bench(request, tmp_path_factory) -> Bench:
    """An installation for a whole module, on each engine in turn."""
    bench = request.getfixturevalue(f"{request.param}_bench")
    return bench.with_settings(data_dir=tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def cluster(toolchain, podman_bench):
    if reason := node.why_unavailable():
        pytest.skip(reason)
    with deployed_cluster(toolchain, podman_bench.engine) as running:
        yield running


@pytest.fixture(scope="session")
def kubernetes_bench(cluster, podman_bench):
    """With one slot of one CPU, so that two installations fit on a node with two."""
    with way_in(cluster) as (_, port):
        bench = ClusterBench(podman_bench.engine, podman_bench.environment, cluster=cluster)
        yield bench.with_environment(KUBECONFIG=cluster.kubeconfig(port)).with_settings(
            runner="kubernetes",
            kubernetes_slots=1,
            kubernetes_cpus=1,
            build_dir=podman_bench.settings.build_dir,
        )


@pytest.fixture(
    scope="module",
    params=["podman", "docker", pytest.param("kubernetes", marks=pytest.mark.kubernetes)],
)
def runner_bench(request, tmp_path_factory) -> Bench:
    """As `engine_bench`, and on a cluster too."""
    bench = request.getfixturevalue(f"{request.param}_bench")
    return bench.with_settings(data_dir=tmp_path_factory.mktemp("data"))


@pytest.fixture
def bench(podman_bench, tmp_path) -> Bench:
    """A new installation."""
    return podman_bench.with_settings(data_dir=tmp_path / "data")


@pytest.fixture(scope="session")
def one_slot() -> tuple[str, ...]:
    """A launcher that leaves Ringside one slot, however large the host."""
    cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    return (shutil.which("taskset"), "--cpu-list", cpus)


@pytest.fixture(scope="session")
def backend(podman_bench, one_slot):
    """A backend with one slot and room for three to wait. Tests leave it idle."""
    bench = Bench(podman_bench.engine, podman_bench.environment, one_slot)
    with Backend(bench.with_settings(max_queued=3, keepalive_s=0.2)) as running:
        yield running
