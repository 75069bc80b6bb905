"""Starts a command as set-up does, with a build that waits: held_build.py FIFO COMMAND...

What is written to the FIFO is the build's output, and a line "fail" fails it.
"""

import os
import sys
from pathlib import Path

RELAY = 'while read -r line; do echo "$line"; [ "$line" != fail ] || exit 1; done <"$0"'

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[3] / "scripts")
    from bootstrap import background, steps

    fifo = Path(sys.argv[1])

    def relay():
        fifo.with_name("output").mkdir(exist_ok=True)
        steps.run(["/bin/sh", "-c", RELAY, fifo])

    inherited = dict(os.environ)
    os.environ["RINGSIDE_CACHE_DIR"] = str(fifo.parent)
    builder = background.start(lambda: steps.step("Compiling", fifo.with_name("output"), "", relay))
    os.execvpe(sys.argv[2], sys.argv[2:], inherited | builder)
