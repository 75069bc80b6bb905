"""A whole `npm test`, with stand-ins for its tiers: none is left out, and no failure is lost."""

import os
import signal
import subprocess

import pytest

from bootstrap import checks
from bootstrap.steps import SetupError
from rig.waiting import until

LANES = [checks.FRONT, checks.BESIDE, checks.BACKGROUND]


@pytest.fixture
def tiers(monkeypatch, tmp_path):
    """Each tier passes, and leaves a file that holds its niceness."""

    def stand_in(name):
        def tier(_):
            (tmp_path / name).write_text(str(os.nice(0)))
            yield name, subprocess.run(["echo", f"{name} spoke"]).returncode == 0

        return tier

    monkeypatch.setattr(checks, "TIERS", {name: stand_in(name) for name in checks.TIERS})
    monkeypatch.setattr(checks.tools, "install", lambda **_: None)
    for build in ("site_packages", "site"):
        monkeypatch.setattr(checks.builds, build, lambda *_, **__: None)
    return checks.TIERS


def marked(output, mark):
    return [line[6:].split(" (")[0] for line in output.splitlines() if line[:6] == f"{mark:6}"]


def test_every_tier_runs_once_and_is_heard(tiers, tmp_path, capfd):
    assert checks.run_tiers([]) == 0
    output = "".join(capfd.readouterr())
    assert sorted(marked(output, "ok")) == sorted(tiers)
    assert [output.count(f"{name} spoke") for name in tiers] == [1] * len(tiers)
    backend, tidy = (int((tmp_path / name).read_text()) for name in ("backend", "tidy"))
    assert (backend, tidy) == (os.nice(0), min(backend + 10, 19))


def test_the_lanes_overlap_and_the_measuring_tiers_come_after_them_all(tiers, tmp_path):
    def meeting(name):
        def tier(_):
            (tmp_path / name).touch()
            until(lambda: all((tmp_path / lane[-1]).exists() for lane in LANES), "the other lanes")
            yield name, not any((tmp_path / later).exists() for later in checks.ALONE)

        return tier

    tiers.update({lane[-1]: meeting(lane[-1]) for lane in LANES})
    assert checks.run_tiers([]) == 0


@pytest.mark.parametrize("name", ["lint", "backend", "ahead", "recipes"])
@pytest.mark.parametrize("in_set_up", [False, True])
def test_a_failure_in_any_lane_fails_the_run_and_hides_no_tier(tiers, capfd, name, in_set_up):
    def failing(_):
        if in_set_up:
            raise SetupError("No compiler.")
        yield name, False

    tiers[name] = failing
    assert checks.run_tiers([]) == 1
    output = capfd.readouterr().err
    assert marked(output, "FAIL") == [f"setting up for {name}" if in_set_up else name]
    assert set(marked(output, "ok")) == tiers.keys() - {name}
    assert ("No compiler." in output) is in_set_up


def test_a_lane_that_is_killed_fails_the_run(tiers, capfd):
    tiers["deploy"] = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    assert checks.run_tiers([]) == 1
    output = capfd.readouterr().err
    assert marked(output, "FAIL") == ["backend, deploy, kubernetes: cut short, with exit code -9"]
    assert "backend spoke" in output


def test_an_interrupt_ends_the_other_lanes(tiers, tmp_path):
    def endless(_):
        (tmp_path / "pid").symlink_to(f"/proc/{os.getpid()}")
        signal.pause()

    def interrupted(_):
        until((tmp_path / "pid").exists, "the other lane")
        raise KeyboardInterrupt

    tiers.update(backend=endless, lint=interrupted)
    with pytest.raises(KeyboardInterrupt):
        checks.run_tiers([])
    assert not (tmp_path / "pid").exists()
