"""The scripted runner stands in for the trial lab, so the two must write the same."""

import asyncio
import base64
import json
import subprocess
from types import SimpleNamespace

import pytest

from rig import trial
from rig.scripted import SIGNALS, ScriptedRunner
from ringside.runner.base import Job
from ringside.runner.slots import Slot


def decoded(stdout: bytes) -> list[dict]:
    """Protobuf can write one message in several ways."""
    lines = [json.loads(line) for line in stdout.splitlines()]
    for line in lines:
        if line["type"] == "otlp":
            line["data"] = SIGNALS[line["signal"]][0].FromString(base64.b64decode(line["data"]))
    return lines


@pytest.mark.parametrize("act", ["succeed", "traced", "forge", "hold", "fail", "unsupported"])
def test_it_writes_what_the_trial_lab_writes_and_exits_alike(trial_build, act):
    arguments = ["run", "trial", "--set", f"act={act}", "--set", "samples=3"]
    arguments += ["--set", "padding_bytes=2", "--run-id", "id", "--cpus", "0", "--lifeline"]
    command = [trial_build / "release/ringside-lab", *arguments]
    real = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)

    stdout, stderr, stop = bytearray(), bytearray(), asyncio.Event()
    stop.set()
    job = Job("id", arguments, trial.TRIAL.limits, Slot(0, (0,)), 10)
    output = SimpleNamespace(stdout=stdout.extend, stderr=stderr.extend)
    ending = asyncio.run(ScriptedRunner().run(job, output, stop))

    assert (decoded(stdout), stderr) == (decoded(real.stdout), real.stderr)
    # A stopped job's code is never read.
    assert ending.code == real.returncode or act == "hold"
