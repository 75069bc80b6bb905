"""What an npm script starts ends with it."""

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
