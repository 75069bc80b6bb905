"""On another operating system the labs cannot run, and the site still serves."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import urllib.request

from bootstrap.places import ROOT
from harness import eventually

AS_MACOS = "data:text/javascript,Object.defineProperty(process,'platform',{value:'darwin'})"
SENTENCE = "start Ringside in a Linux virtual machine or in WSL 2."


def ringside(root, *args):
    return ["node", f"--import={AS_MACOS}", root / "scripts" / "ringside.mjs", *args]


def test_a_run_is_refused_in_one_sentence():
    done = subprocess.run(ringside(ROOT, "run", "three-servers"), capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 3
    assert line.endswith(SENTENCE)


def test_start_says_so_and_serves_the_site(tmp_path):
    copy = tmp_path / "ringside"
    made = shutil.ignore_patterns(".*", "node_modules", "dist", "test-results", "backend")
    shutil.copytree(ROOT, copy, ignore=made)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def page():
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with contextlib.suppress(OSError):
            return direct.open(f"http://127.0.0.1:{port}/labs/three-servers/", timeout=30).read()

    with subprocess.Popen(
        ringside(copy, "start"),
        env={**os.environ, "RINGSIDE_PORT": str(port)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            assert process.stdout.readline().strip().endswith(SENTENCE)
            assert any(str(port) in line for line in process.stdout)
            assert b"Run lab" in eventually(page)
            process.terminate()
            process.wait(timeout=30)
            assert page() is None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
