"""Debian's own Podman and Docker, for an ordinary user on Linux 6.12 with four CPUs."""

import pytest

from guests import images, product
from guests.machine import USER, GuestError
from served import EXPORTS, assert_echoes, limits_for, npm_start, tool_folders, warned

pytestmark = pytest.mark.timeout(1800)

SERVERS = ["grpc", "uring", "asio", "epoll"]
DOCTOR = f"{EXPORTS} RINGSIDE_RUNNER=docker node ringside/scripts/ringside.mjs doctor"


@pytest.fixture(scope="module")
def guest():
    system = images.WITH_ENGINES
    with product.guest_with_product(system, tool_folders(), owner=USER, cpus=4) as running:
        product.unpack_for(running, USER)
        yield running


def test_podman_is_chosen_and_limits_what_a_stock_session_may(guest):
    with npm_start(guest) as served:
        run, rows = served.rows_of("three-servers")
        assert_echoes(rows, SERVERS)
        installed = guest.sh("podman --version").split()[-1]
        assert run["environment"]["engine"] == f"podman {installed}"
        assert [code for code in warned(run) if code.endswith("_cgroup")] == ["no_cpuset_cgroup"]
        with served.holding() as [limits]:
            assert limits == limits_for()


def test_docker_names_each_thing_in_its_way_and_then_applies_every_limit(guest):
    with pytest.raises(GuestError, match="sudo systemctl start docker"):
        guest.sh(DOCTOR)
    guest.sh("sudo systemctl start docker")
    with pytest.raises(GuestError, match="sudo usermod -aG docker"):
        guest.sh(DOCTOR)
    guest.sh("sudo usermod -aG docker $USER")

    # sudo stands in for logging in again, which is what gives a process its new group.
    with npm_start(guest, "sudo -Eu $USER RINGSIDE_RUNNER=docker") as served:
        run, rows = served.rows_of("three-servers")
        assert_echoes(rows, SERVERS)
        assert run["environment"]["engine"].startswith("docker ")
        assert not [code for code in warned(run) if code.endswith("_cgroup")]
        with served.holding() as [limits]:
            assert limits in (limits_for("0-1"), limits_for("2-3"))
