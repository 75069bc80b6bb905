"""The `ringside` command, as a user runs it."""

import json
import os
import re
import signal
import socket
import sqlite3
from contextlib import closing

import pytest

from rig.backend import Backend
from rig.waiting import TIMEOUT_S, until
from ringside import checkout


def one_line(result, exit_code: int) -> str:
    assert (result.returncode, result.stdout) == (exit_code, "")
    (line,) = result.stderr.splitlines()
    return line


def test_run_prints_the_report_and_keeps_progress_apart(bench):
    result = bench.ringside("run", "trial", "--set", "samples=5")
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
        "fast slow req/s 1.03x 0.97 to 1.09 too close to call",
        "did not hold: Fast is faster. It was a tie.",
        "These numbers are made up.",
    ):
        assert expected in lines
    assert "100% measure fast" in result.stderr
    assert "measure" not in result.stdout


def test_a_narrow_terminal_loses_no_digits(backend):
    narrow = backend.bench.with_environment(COLUMNS=20, TTY_COMPATIBLE=1, TTY_INTERACTIVE=1)
    report = narrow.ringside("run", "trial").stdout
    assert "0.97 to 1.09" in report
    assert "too close to call" in report


def test_run_submits_to_the_live_backend_whatever_the_proxy_settings(backend):
    bench = backend.bench.with_environment(ALL_PROXY="http://proxy.invalid")
    run = json.loads(bench.ringside("run", "trial", "--json").stdout)
    assert run["status"] == "succeeded"
    assert backend.get(run) == run


@pytest.mark.parametrize(("act", "exit_code"), [("fail", 1), ("unsupported", 3)])
def test_a_failed_run_says_why_and_sets_the_exit_code(backend, act, exit_code):
    result = backend.bench.ringside("run", "trial", "--set", f"act={act}")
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
def test_a_bad_request_is_one_line_and_starts_nothing(bench, arguments, words):
    assert words in one_line(bench.ringside("run", *arguments), 2)
    assert not bench.installation.data_dir.exists()


@pytest.mark.parametrize("live", [False, True], ids=["by itself", "through a backend"])
def test_ctrl_c_cancels_the_run(bench, backend, live):
    bench = backend.bench if live else bench
    with bench.spawn("run", "trial", "--set", "act=deaf", "--json") as process:
        assert any("measure" in line for line in process.stderr)
        os.killpg(process.pid, signal.SIGINT)
        stdout, _ = process.communicate(timeout=TIMEOUT_S)
    assert (process.returncode, json.loads(stdout)["status"]) == (130, "cancelled")
    assert bench.containers() == []


def test_a_second_run_by_itself_waits_for_the_first(bench):
    with bench.spawn("run", "trial", "--set", "act=hold") as first:
        assert any("measure" in line for line in first.stderr)
        with bench.spawn("run", "trial") as second:
            assert f"process {first.pid}" in second.stderr.readline()
            first.terminate()
            assert second.wait(TIMEOUT_S) == 0


def test_run_reports_a_backend_that_dies_under_it(bench):
    with Backend(bench) as backend, bench.spawn("run", "trial", "--set", "act=hold") as process:
        assert any("measure" in line for line in process.stderr)
        backend.stop(signal.SIGKILL)
        assert process.wait(TIMEOUT_S) == 4
        assert "Lost the backend" in process.stderr.read()
    until(lambda: not bench.containers(), "the container to go")


def test_doctor_leaves_a_live_run_alone(backend):
    run = backend.hold()
    assert backend.bench.ringside("doctor").returncode == 0
    assert backend.cancel(run)["status"] == "cancelled"


def test_one_data_folder_has_one_backend(backend):
    assert f"process {backend.process.pid}" in one_line(backend.bench.ringside("start"), 4)


def test_a_busy_port_is_one_line(bench):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = one_line(bench.with_settings(port=port).ringside("start"), 4)
    assert line.startswith(f"Port {port} is in use")


def test_a_bad_setting_is_one_line(bench):
    assert "RINGSIDE_PORT" in one_line(bench.with_settings(port="http").ringside("start"), 4)


def test_a_data_folder_that_cannot_be_made_is_one_line(bench):
    result = bench.with_settings(data_dir="/dev/null/data").ringside("start")
    assert "RINGSIDE_DATA_DIR" in one_line(result, 4)


def test_a_database_from_a_newer_ringside_is_refused(bench):
    bench.installation.data_dir.mkdir()
    with closing(sqlite3.connect(bench.installation.database)) as database:
        database.execute("PRAGMA user_version = 99")
    assert "schema version 99" in one_line(bench.ringside("start"), 4)


def test_lab_passes_arguments_and_exit_code_through(bench):
    result = bench.ringside("lab", "--help", "--set", "act=unsupported")
    assert (result.returncode, json.loads(result.stdout)["kind"]) == (3, "unsupported_host")


def test_version_and_help(bench):
    assert bench.ringside("--version").stdout == f"ringside {checkout.version()}\n"
    assert {"start", "run", "doctor", "lab"} <= set(bench.ringside("--help").stdout.split())
