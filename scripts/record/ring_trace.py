"""Records what the ring stepper replays: the kernel's trace of two servers doing the same work."""

from __future__ import annotations

import json
import os
import platform
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone
from pathlib import Path

from bench import lab, perf
from bench.lab import Json
from bootstrap.places import SITE
from bootstrap.steps import SetupError, say

OUTPUT = SITE / "src" / "stepper" / "trace.json"
SERVERS = ("uring-naive", "uring-batched")
CONNECTIONS = "ABC"
PAYLOAD = bytes(range(64))
TIMEOUT_S = 30
ATTEMPTS = 5

ENTER = "syscalls:sys_enter_io_uring_enter"
SUBMIT = "io_uring:io_uring_submit_req"
COMPLETE = "io_uring:io_uring_complete"
# The first values of EchoOp, which is the upper half of a request's user data.
ECHO_OPS = {0: "recv", 1: "send"}
# perf finds tracepoints in tracefs. A private mount leaves the host as it is.
WITH_TRACEFS = ["unshare", "--mount", "sh", "-c"]
WITH_TRACEFS += ['mount -t tracefs none /sys/kernel/tracing; exec "$@"', "sh"]


def _field(line: str, name: str) -> int:
    found = re.search(rf"\b{name}:? (-?\w+)", line)
    if found is None:
        raise SetupError(f"This kernel's tracepoint has no field {name}: {line.strip()}")
    return int(found[1], 0)


def parse_calls(script: str) -> list[Json]:
    """Each io_uring_enter in `perf script` output, with the echo requests that it moved."""
    calls: list[Json] = []
    names: dict[int, str] = {}
    for line in script.splitlines():
        if ENTER in line:
            arguments = {name: _field(line, name) for name in ("to_submit", "min_complete")}
            calls.append({**arguments, "submitted": [], "completed": []})
        elif calls and (SUBMIT in line or COMPLETE in line):
            op, slot = divmod(_field(line, "user_data"), 1 << 32)
            if op not in ECHO_OPS:
                continue
            name = names.setdefault(slot, chr(ord("A") + len(names)))
            request = {"op": ECHO_OPS[op], "connection": name}
            if SUBMIT in line:
                calls[-1]["submitted"].append(request)
            else:
                calls[-1]["completed"].append({**request, "res": _field(line, "result")})
    return calls


def cut_to_echoes(calls: list[Json]) -> Json:
    """Drops the accepting of connections, and starts in the wait that the first message ends."""
    first = next((index for index, call in enumerate(calls) if call["completed"]), None)
    if first is None:
        raise SetupError("perf saw no receive complete. Does this kernel trace io_uring?")
    return {
        "in_flight": [request for call in calls[: first + 1] for request in call["submitted"]],
        "woken_by": calls[first]["completed"],
        "calls": calls[first + 1 :],
    }


@contextmanager
def _tracing(pid: int, data: Path) -> Iterator[None]:
    command = [*WITH_TRACEFS, "perf", "record", "--quiet", "--no-buildid", "--no-bpf-event"]
    command += [f"--event={ENTER},{SUBMIT},{COMPLETE}", f"--pid={pid}", f"--output={data}"]
    # perf takes orders on stdin and acknowledges each on stdout, so no event is missed.
    command += ["--delay=-1", "--control=fd:0,1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as recorder:

        def order(word: bytes) -> None:
            assert recorder.stdin is not None
            assert recorder.stdout is not None
            os.write(recorder.stdin.fileno(), word + b"\n")
            if b"ack" not in recorder.stdout.readline():
                raise SetupError("perf could not trace the server, for the reason shown above.")

        try:
            order(b"enable")
            yield
            order(b"stop")
            recorder.wait(TIMEOUT_S)
        finally:
            recorder.kill()


@contextmanager
def _on_one_cpu() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _wait_until_asleep(pid: int) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    threads = list(Path(f"/proc/{pid}/task").glob("*/status"))
    while not all("State:\tS" in thread.read_text() for thread in threads):
        if time.monotonic() > deadline:
            raise SetupError(f"The server was still busy after {TIMEOUT_S} s.")
        time.sleep(0.005)


def _trace_once(name: str) -> Json:
    with ExitStack() as stack:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()), "perf.data")
        # Waking a SCHED_BATCH task preempts no one. So on a shared CPU the client sends all its
        # messages before the server sees the first, as happens to a server that is busy.
        stack.enter_context(_on_one_cpu())
        serve = lab.serving(f"--server={name}", "--port=0", under=["chrt", "--batch", "0"])
        server = stack.enter_context(serve)
        pid, address = server.process.pid, ("127.0.0.1", server.port)
        with _tracing(pid, data):
            clients = [
                stack.enter_context(socket.create_connection(address, TIMEOUT_S))
                for _ in CONNECTIONS
            ]
            _wait_until_asleep(pid)
            for client in clients:
                client.sendall(PAYLOAD)
            if any(client.recv(len(PAYLOAD)) != PAYLOAD for client in clients):
                raise SetupError(f"{name} did not echo what it was sent.")
            _wait_until_asleep(pid)
        script = lab.output_of("perf", "script", f"--input={data}", "--fields=event,trace")
    return {"name": name, **cut_to_echoes(parse_calls(script))}


def trace_server(name: str) -> Json:
    """The scheduler may yet run the server between two messages. That is not the load we state."""
    for _ in range(ATTEMPTS):
        trace = _trace_once(name)
        if len(trace["woken_by"]) == len(CONNECTIONS):
            return trace
    raise SetupError(f"The messages never reached {name} together. Try on a quieter machine.")


def record(args: list[str]) -> None:
    if args:
        raise SetupError(f"ring-trace takes no arguments, and was given {' '.join(args)}.")
    if reason := perf.why_unavailable():
        raise SetupError(f"The ring trace cannot be recorded here: {reason}.")
    trace = {
        "date": datetime.now(timezone.utc).date().isoformat(),
        "kernel": platform.release(),
        "payload_bytes": len(PAYLOAD),
        "servers": [trace_server(name) for name in SERVERS],
    }
    OUTPUT.write_text(json.dumps(trace, indent=2) + "\n")
    say(f"Recorded {OUTPUT.relative_to(SITE.parent)}")
