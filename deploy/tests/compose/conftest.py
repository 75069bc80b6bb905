import os
from pathlib import Path

import pytest

import base_image
from compose_stack import BASE_PATH, IMAGE, Stack
from rig import dockerd, podman

BUILD_TIMEOUT_S = 3000
# The build leaves 4 GB of small files, which a disk can take minutes to delete.
AMPLE_MEMORY_BYTES = 16e9
PROXY_VARIABLES = ("http_proxy", "https_proxy", "no_proxy")


@pytest.fixture(scope="session")
def toolchain() -> Path:
    return Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])


@pytest.fixture(scope="session")
def docker(toolchain, tmp_path_factory):
    """Docker, with the image that compose.yml has built. The other engines get a copy."""
    if reason := dockerd.why_unavailable() or base_image.why_unavailable():
        pytest.skip(reason)
    in_memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") > AMPLE_MEMORY_BYTES
    # /run is the daemon's own, so the default socket of compose.yml is too.
    with dockerd.docker_daemon("--host=unix:///var/run/docker.sock", in_memory=in_memory) as daemon:
        stack = Stack(daemon, "docker")
        archive = tmp_path_factory.mktemp("base") / "root.tar"
        variables = base_image.write(archive, seeded="RINGSIDE_TEST_UNSEEDED" not in os.environ)
        changes = [f'--change=ENV {name}="{value}"' for name, value in variables.items()]
        stack.docker("import", *changes, archive, base_image.NAME)
        archive.unlink()
        builder = stack.with_variables(
            RINGSIDE_BASE_IMAGE=base_image.NAME,
            # With stray slashes, which the site, the backend and the health check must all forgive.
            RINGSIDE_BASE_PATH=f"{BASE_PATH[1:]}/",
            **{name: os.environ[name] for name in PROXY_VARIABLES if name in os.environ},
        )
        with daemon.way_out(toolchain / "bin/slirp4netns"):
            print(builder.compose("up", "--no-start", "site", timeout=BUILD_TIMEOUT_S).stdout)
        builder.compose("down", "--volumes")
        yield stack.with_override("site", image=IMAGE, pull_policy="never")


@pytest.fixture(scope="session")
def saved_image(docker, tmp_path_factory):
    archive = tmp_path_factory.mktemp("image") / "image.tar"
    docker.docker("save", f"--output={archive}", IMAGE)
    yield archive
    archive.unlink()


def _podman(request, *, rootless: bool):
    if reason := podman.why_no_service(rootless=rootless):
        pytest.skip(reason)
    archive = request.getfixturevalue("saved_image")
    with podman.podman_service(request.getfixturevalue("toolchain"), rootless=rootless) as daemon:
        stack = Stack(daemon, "podman", rootless, {"RINGSIDE_ENGINE_SOCKET": str(daemon.socket)})
        stack.docker("load", f"--input={archive}")
        yield stack.with_override("site", image=IMAGE, pull_policy="never")


@pytest.fixture(scope="session")
def podman_as_root(request):
    yield from _podman(request, rootless=False)


@pytest.fixture(scope="session")
def rootless_podman(request):
    # A rootless bridge needs /dev/net/tun, which some hosts keep for root. This "host" network is
    # the service's own namespace.
    for stack in _podman(request, rootless=True):
        yield stack.with_override("site", network_mode="host")


@pytest.fixture
def stack(request) -> Stack:
    return request.getfixturevalue(request.param)
