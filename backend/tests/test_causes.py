"""An engine's failure is explained from its own words, and never from a guess."""

import os

import pytest

from ringside.runner.engine import rootless
from ringside.runner.engine.causes import fix_for
from ringside.runner.engine.client import Engine, complaint_in

HOSTS, OWN = Engine("podman", "Podman", "podman"), Engine("podman", "Ours", "podman", own=True)
REEXEC = "failed to reexec: Permission denied"


def test_an_error_that_quotes_a_helpers_warning_is_kept():
    stderr = (
        b'time="2026-12-27T12:00:00Z" level=warning msg="Using cgroups-v1"\n'
        b'Error: slirp4netns failed: "WARNING: Support for seccomp is experimental\\n'
        b'open(\\"/dev/net/tun\\"): Permission denied"\n'
        b"See 'podman run --help'.\n"
    )
    assert complaint_in(stderr).startswith("slirp4netns failed")
    assert complaint_in(stderr).endswith('Permission denied"')


@pytest.mark.parametrize(
    ("output", "code", "complaint"),
    [
        (b"WARNING: no swap limit\n", 1, "WARNING: no swap limit"),
        (b"", 125, "it exited with code 125, and printed nothing"),
        (b"\n", -9, "it died of signal 9, and printed nothing"),
    ],
)
def test_with_no_error_line_it_gives_all_that_is_known(output, code, complaint):
    assert complaint_in(output, code) == complaint


@pytest.mark.parametrize(
    ("engine", "host_has_podman", "complaint", "fix"),
    [
        (OWN, False, REEXEC, "distribution's Podman, so run `sudo apt install podman`"),
        (OWN, True, REEXEC, "distribution's Podman, so repair that one"),
        (OWN, False, "database is locked", "install Podman or Docker from your distribution"),
        (HOSTS, True, "database is locked", "repair that"),
        (HOSTS, True, "write /a: no space left on device", "the disk that holds its images"),
        (HOSTS, True, "cannot clone: Operation not permitted", "or install Docker"),
    ],
)
def test_on_ubuntu_apparmor_is_blamed_only_for_what_it_does(
    monkeypatch, engine, host_has_podman, complaint, fix
):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(rootless, "_sysctl", {rootless.APPARMOR_SWITCH: "1"}.get)
    assert fix_for(engine, complaint, host_has_podman=host_has_podman).endswith(fix)


def test_a_missing_tun_device_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(rootless, "TUN", str(tmp_path / "tun"))
    assert rootless.tun_problem().endswith("run `sudo modprobe tun`")
    (tmp_path / "tun").touch()
    assert rootless.tun_problem() is None
