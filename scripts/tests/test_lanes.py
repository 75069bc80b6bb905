"""The test commands, on stand-in suites: none is left out, and no failure or skip is lost."""

import os
import shlex
import signal
import subprocess
import sys
from dataclasses import replace
from itertools import chain

import pytest

from bootstrap import checks, suites
from bootstrap.steps import SetupError
from bootstrap.tools import Tools
from rig.waiting import until

QUICK = [*chain(*suites.QUICK)]
LANES = [*suites.SLOW, suites.BACKGROUND]
EVERY = [*QUICK, *chain(*LANES), *suites.ALONE, *suites.GUESTS]


@pytest.fixture
def commands(monkeypatch, tmp_path):
    """What each suite does, by title: it passes, and leaves a file that holds its niceness."""

    def passing(title):
        def command(_):
            (tmp_path / title).write_text(str(os.nice(0)))
            return subprocess.run(["echo", f"<{title} spoke>"]).returncode == 0

        return command

    def stand_ins(real):
        return [replace(s, needs=(), command=lambda t, s=s: commands[s.title](t)) for s in real]

    commands = {suite.title: passing(suite.title) for suite in EVERY}
    for name in ("QUICK", "SLOW"):
        monkeypatch.setattr(suites, name, [*map(stand_ins, getattr(suites, name))])
    for name in ("BACKGROUND", "ALONE", "GUESTS"):
        monkeypatch.setattr(suites, name, stand_ins(getattr(suites, name)))
    monkeypatch.setattr(suites, "BROWSER", [])
    monkeypatch.setattr(checks.tools, "install", lambda **_: Tools(tmp_path))
    monkeypatch.setattr(checks.images, "why_unavailable", lambda: None)
    return commands


def marked(output, mark):
    lines = [line[6:] for line in output.splitlines() if line[:6] == f"{mark:6}"]
    return sorted(line.split("  ")[-1].strip().split(" (")[0] for line in lines)


def titles(among):
    return sorted(suite.title for suite in among)


def test_every_suite_runs_once_and_is_heard(commands, tmp_path, capfd):
    assert checks.run_all([]) == 0
    output = "".join(capfd.readouterr())
    assert marked(output, "ok") == titles(EVERY)
    assert [output.count(f"<{suite.title} spoke>") for suite in EVERY] == [1] * len(EVERY)
    usual, tidy = (int((tmp_path / name).read_text()) for name in ("proxy tests", "clang-tidy"))
    assert (usual, tidy) == (os.nice(0), min(usual + 10, 19))


def test_npm_test_and_then_the_rest_is_every_suite_once(commands, capfd):
    assert checks.run_tiers([]) == 0
    quick = marked(capfd.readouterr().err, "ok")
    assert checks.run_all(["--except", "quick"]) == 0
    assert quick == titles(QUICK)
    assert sorted(quick + marked(capfd.readouterr().err, "ok")) == titles(EVERY)


def test_a_named_tier_runs_its_slow_suites_too(commands, capfd):
    assert checks.run_tiers(["backend"]) == 0
    assert marked(capfd.readouterr().err, "ok") == [
        "backend on engines",
        "backend tests with no engine",
    ]
    with pytest.raises(SetupError, match=r"There is no tier 'bakend': choose from .*backend"):
        checks.run_tiers(["bakend"])


def test_the_lanes_overlap_and_the_measuring_suites_come_after_them_all(commands, tmp_path):
    lasts = [lane[-1].title for lane in LANES]

    def meeting(title):
        def command(_):
            (tmp_path / title).touch()
            until(lambda: all((tmp_path / last).exists() for last in lasts), "the other lanes")
            return not any((tmp_path / later.title).exists() for later in suites.ALONE)

        return command

    commands.update({title: meeting(title) for title in lasts})
    assert checks.run_all([]) == 0


@pytest.mark.parametrize(("lacking", "built"), [(None, ["reader"]), ("No QEMU.", [])])
def test_only_the_guests_that_will_run_are_built_ahead(
    commands, monkeypatch, tmp_path, lacking, built
):
    def building(guest):
        return replace(guest, needs=[lambda _: (tmp_path / f"{guest.tier}.img").touch()])

    def look(_):
        until(lambda: (tmp_path / "builds for later tiers").exists(), "the background")
        return [image.stem for image in tmp_path.glob("*.img")] == built

    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(suites, "GUESTS", [*map(building, suites.GUESTS)])
    monkeypatch.setattr(checks.images, "why_unavailable", lambda: lacking)
    commands["browser tests"] = look
    assert checks.run_all(["--except", "quick", "hosting", "engines"]) == 0


@pytest.mark.parametrize("title", ["mypy", "conformance", "proxy tests", "clang-tidy", "lab tests"])
@pytest.mark.parametrize("in_set_up", [False, True])
def test_a_failure_in_any_lane_fails_the_run_and_hides_no_suite(commands, capfd, title, in_set_up):
    def failing(_):
        if in_set_up:
            raise SetupError("No compiler.")
        return False

    commands[title] = failing
    assert checks.run_all([]) == 1
    output = capfd.readouterr().err
    assert marked(output, "FAIL") == [f"setting up for {title}" if in_set_up else title]
    assert marked(output, "ok") == sorted(commands.keys() - {title})
    assert ("No compiler." in output) is in_set_up


def test_a_lane_that_is_killed_fails_the_run(commands, capfd):
    commands["proxy tests"] = lambda _: os.kill(os.getpid(), signal.SIGKILL)
    assert checks.run_all([]) == 1
    output = capfd.readouterr().err
    assert marked(output, "FAIL") == ["backend, deploy, kubernetes: cut short, with exit code -9"]
    assert "<backend on engines spoke>" in output


def test_an_interrupt_ends_the_other_lanes(commands, tmp_path):
    def endless(_):
        (tmp_path / "pid").symlink_to(f"/proc/{os.getpid()}")
        signal.pause()

    def interrupted(_):
        until((tmp_path / "pid").exists, "the other lane")
        raise KeyboardInterrupt

    commands.update({"conformance": endless, "mypy": interrupted})
    with pytest.raises(KeyboardInterrupt):
        checks.run_tiers([])
    assert not (tmp_path / "pid").exists()


@pytest.mark.parametrize(
    ("ci", "allowed", "mark", "code"),
    [("", False, "skip", 0), ("1", False, "FAIL", 1), ("1", True, "skip", 0)],
)
def test_a_skip_is_never_ok_and_in_ci_it_fails_unless_it_is_listed(
    commands, monkeypatch, tmp_path, capfd, ci, allowed, mark, code
):
    (tmp_path / "test_two.py").write_text(
        "import pytest\ndef test_runs(): pass\ndef test_skips(): pytest.skip('no such device')\n"
    )
    command = f"{shlex.quote(sys.executable)} -m pytest --junit-xml={{report}} test_two.py"
    monkeypatch.setattr(suites, "QUICK", [[suites.Suite("tier", "two", command, cwd=tmp_path)]])
    monkeypatch.setattr(checks, "ALLOWED_SKIPS", {"no such dev": "Why."} if allowed else {})
    monkeypatch.setenv("CI", ci)
    assert checks.run_tiers([]) == code
    output = capfd.readouterr().err
    assert (marked(output, mark), marked(output, "ok")) == (["two: 1 of 2 skipped"], [])


def test_guests_that_cannot_run_are_reported_and_fail_ci(commands, monkeypatch, capfd):
    monkeypatch.setattr(checks.images, "why_unavailable", lambda: "QEMU is missing.")
    for ci, mark, code in [("", "skip", 0), ("1", "FAIL", 1)]:
        monkeypatch.setenv("CI", ci)
        assert checks.run_all([]) == code
        assert marked(capfd.readouterr().err, mark) == ["QEMU is missing."]
