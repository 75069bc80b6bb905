"""The launcher, which runs on the user's own Node."""

import signal
import subprocess
from pathlib import Path

from bootstrap.places import ROOT
from harness import eventually


def test_sigterm_to_npm_alone_ends_what_it_started():
    command = ["npm", "run", "-s", "env", "--", "sh", "-c", "echo $$; exec sleep 100"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as npm:
        started = Path(f"/proc/{int(npm.stdout.readline())}")
        assert started.exists()
        npm.send_signal(signal.SIGTERM)
        eventually(lambda: not started.exists())


def test_a_node_that_is_too_old_gets_one_sentence():
    """ESLint holds the files that are loaded by then to that Node's syntax."""
    old = "data:text/javascript,Object.defineProperty(process.versions,'node',{value:'12.22.9'})"
    command = ["node", f"--import={old}", ROOT / "scripts/ringside.mjs", "start"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=30)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 3
    assert line.startswith("Ringside needs Node 18 or later and this is 12.22.9: ")
