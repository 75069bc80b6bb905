"""The `ringside` command, as a user runs it."""

import json
import os
import re
import signal
import socket
import sqlite3
from contextlib import closing, nullcontext

import pytest

from rig.backend import Backend
from rig.waiting import TIMEOUT_S, until
from ringside import checkout


def one_line(result, exit_code: int) -> str:
    assert (result.returncode, result.stdout) == (exit_code, "")
    (line,) = result.stderr.splitlines()
    return line


def test_run_prints_the_report_and_keeps_progress_apart(scripted):
    result = scripted.ringside("run", "trial", "--set", "samples=5")
    assert result.returncode == 0, result.stderr
    lines = [re.sub(r"\s+", " ", line).strip() for line in result.stdout.splitlines()]
    for expected in (
        "act=succeed samples=5 padding_bytes=0",
        "Server req/s",
        "fast 123,457",
        "Server CPU (µs)",
        "fast 8.13",
        "slow n/a",
        r"slow, CPU: [bold]no clock[/bold] :smile: \x1b[2J",
        "absent did not run: The kernel lacks it.",
        "fast slow req/s 1.03x 0.97 to 1.09 unresolved",
        "For what is unresolved, measure longer: --set samples=32.",
        "did not hold: Fast is faster. It was a tie.",
        "These numbers are made up.",
    ):
        assert expected in lines
    assert "100% measure fast" in result.stderr
    assert lines[3].startswith("The run leaves fast (0.97 to 1.09 times) unresolved")
    assert "% measure" not in result.stdout


def test_a_narrow_terminal_loses_no_digits(backend):
    narrow = backend.instance.with_environment(COLUMNS=20, TTY_COMPATIBLE=1, TTY_INTERACTIVE=1)
    report = narrow.ringside("run", "trial").stdout
    assert "0.97 to 1.09" in report
    assert "1.09 unresolved" in " ".join(report.split())


def test_run_submits_to_the_live_backend_whatever_the_proxy_settings(backend):
    instance = backend.instance.with_environment(ALL_PROXY="http://proxy.invalid")
    run = json.loads(instance.ringside("run", "trial", "--json").stdout)
    assert run["status"] == "succeeded"
    assert backend.get(run) == run


@pytest.mark.parametrize(("act", "exit_code"), [("fail", 1), ("unsupported", 3)])
def test_a_failed_run_says_why_and_sets_the_exit_code(backend, act, exit_code):
    result = backend.instance.ringside("run", "trial", "--set", f"act={act}")
    assert (result.returncode, result.stdout) == (exit_code, "")
    assert "As asked." in result.stderr
    assert "last words" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["[red]nope"], 'no lab "[red]nope"'),
        (["trial", "--set", "samples=1.5"], "samples must be a whole number from 1 to 5000"),
        (["trial", "--set", "nope=1"], 'no parameter "nope"'),
    ],
)
def test_a_bad_request_is_one_line_and_starts_nothing(scripted, arguments, words):
    assert words in one_line(scripted.ringside("run", *arguments), 2)
    assert not scripted.installation.data_dir.exists()


@pytest.mark.parametrize("live", [False, True], ids=["by itself", "through a backend"])
def test_ctrl_c_cancels_the_run(instance, live):
    with Backend(instance) if live else nullcontext():
        with instance.spawn("run", "trial", "--set", "act=deaf", "--json") as process:
            assert any("measure" in line for line in process.stderr)
            os.killpg(process.pid, signal.SIGINT)
            stdout, _ = process.communicate(timeout=TIMEOUT_S)
        assert (process.returncode, json.loads(stdout)["status"]) == (130, "cancelled")
        assert instance.containers() == []


def test_a_second_run_by_itself_waits_for_the_first(scripted):
    with scripted.spawn("run", "trial", "--set", "act=hold") as first:
        assert any("measure" in line for line in first.stderr)
        with scripted.spawn("run", "trial") as second:
            assert f"process {first.pid}" in second.stderr.readline()
            first.terminate()
            assert second.wait(TIMEOUT_S) == 0


def test_run_reports_a_backend_that_dies_under_it(instance):
    with (
        Backend(instance) as backend,
        instance.spawn("run", "trial", "--set", "act=hold") as process,
    ):
        assert any("measure" in line for line in process.stderr)
        backend.stop(signal.SIGKILL)
        assert process.wait(TIMEOUT_S) == 4
        assert "Lost the backend" in process.stderr.read()
    until(lambda: not instance.containers(), "the container to go")


def test_doctor_leaves_a_live_run_alone(instance):
    with Backend(instance) as backend:
        run = backend.hold()
        assert instance.ringside("doctor").returncode == 0
        assert backend.cancel(run)["status"] == "cancelled"


def test_one_data_folder_has_one_backend(scripted):
    with Backend(scripted) as backend:
        assert f"process {backend.process.pid}" in one_line(scripted.ringside("start"), 4)


def test_a_busy_port_is_one_line(scripted):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = one_line(scripted.with_settings(port=port).ringside("start"), 4)
    assert line.startswith(f"Port {port} is in use")


def test_a_bad_setting_is_one_line(scripted):
    assert "RINGSIDE_PORT" in one_line(scripted.with_settings(port="http").ringside("start"), 4)


def test_a_data_folder_that_cannot_be_made_is_one_line(scripted):
    result = scripted.with_settings(data_dir="/dev/null/data").ringside("start")
    assert "RINGSIDE_DATA_DIR" in one_line(result, 4)


def test_a_database_from_a_newer_ringside_is_refused(scripted):
    scripted.installation.data_dir.mkdir()
    with closing(sqlite3.connect(scripted.installation.database)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "schema version 99" in one_line(scripted.ringside("start"), 4)


def test_lab_passes_arguments_and_exit_code_through(instance):
    result = instance.ringside("lab", "--help", "--set", "act=unsupported")
    assert (result.returncode, json.loads(result.stdout)["kind"]) == (3, "unsupported_host")


def test_version_and_help(scripted):
    assert scripted.ringside("--version").stdout == f"ringside {checkout.version()}\n"
    assert {"start", "run", "doctor", "lab"} <= set(scripted.ringside("--help").stdout.split())
