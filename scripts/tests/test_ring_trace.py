"""The recorder behind the ring stepper, on perf's real output and on the real servers."""

import json
import os
from pathlib import Path

import pytest

from bench import lab, perf
from bootstrap.steps import SetupError
from record import ring_trace

SCRIPT = """\
syscalls:sys_enter_io_uring_enter: fd: 0x00000005, to_submit: 0x00000002, min_complete: 0x00000001
     io_uring:io_uring_submit_req: ring 0x1, req 0x2, user_data 0x200000000, opcode ACCEPT
     io_uring:io_uring_submit_req: ring 0x1, req 0x3, user_data 0x7, opcode RECV
       io_uring:io_uring_complete: ring 0x1, req 0x3, user_data 0x7, result 64, cflags 0x0
syscalls:sys_enter_io_uring_enter: fd: 0x00000005, to_submit: 0x00000001, min_complete: 0x00000000
     io_uring:io_uring_submit_req: ring 0x1, req 0x3, user_data 0x100000007, opcode SEND
       io_uring:io_uring_complete: ring 0x1, req 0x3, user_data 0x100000007, result -32, cflags 0x0
"""


def test_events_are_grouped_by_call_and_accepts_are_left_out():
    recv, send = ({"op": op, "connection": "A"} for op in ("recv", "send"))
    assert ring_trace.cut_to_echoes(ring_trace.parse_calls(SCRIPT)) == {
        "in_flight": [recv],
        "woken_by": [{**recv, "res": 64}],
        "calls": [
            {
                "to_submit": 1,
                "min_complete": 0,
                "submitted": [send],
                "completed": [{**send, "res": -32}],
            }
        ],
    }


@pytest.mark.parametrize(
    ("script", "message"),
    [("", "no receive complete"), (SCRIPT.replace("user_data", "tag"), "no field user_data")],
)
def test_a_trace_that_cannot_be_read_is_an_error(script, message):
    with pytest.raises(SetupError, match=message):
        ring_trace.cut_to_echoes(ring_trace.parse_calls(script))


@pytest.mark.parametrize("name", ring_trace.SERVERS)
def test_the_server_still_makes_the_calls_that_the_page_replays(name):
    if reason := perf.why_unavailable():
        pytest.skip(reason)
    if "RINGSIDE_BUILD_DIR" not in os.environ or not Path(lab.program()).exists():
        pytest.skip("the labs are not built")

    def shape(trace):
        # The order of the completions within a batch is the kernel's to choose.
        return [
            (call["to_submit"], call["min_complete"], len(call["completed"]))
            for call in trace["calls"]
        ]

    recorded = {each["name"]: each for each in json.loads(ring_trace.OUTPUT.read_text())["servers"]}
    assert shape(ring_trace.trace_server(name)) == shape(recorded[name])
