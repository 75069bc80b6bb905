"""Runs steps in a process of their own, which the backend takes over when set-up becomes it.

The other end is ringside.scheduling.lab_build, which describes what passes between them.
"""

from __future__ import annotations

import json
import os
import re
import signal
import socket
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress

from bootstrap import steps

VARIABLE = "RINGSIDE_BUILDER"
# The site's build, and then the reader's browser, come first.
NICENESS = 15
NINJA_STATUS = re.compile(r"\[(?P<done>\d+)/(?P<all>[1-9]\d*)\] ")


class _Reporter(steps.Reporter):
    """Sends progress to the backend, and keeps off the terminal, where the site's build is."""

    def __init__(self, channel: socket.socket) -> None:
        self._channel = channel
        self._title = ""

    def send(self, **report: object) -> None:
        with suppress(OSError):  # The backend has gone, and `_stop_on_close` is at work.
            self._channel.sendall(json.dumps(report).encode() + b"\n")

    def begin(self, title: str) -> None:
        self._title = title
        self.send(progress={"message": title, "fraction": None})

    def output(self, line: str) -> None:
        if counts := NINJA_STATUS.match(line):
            fraction = int(counts["done"]) / int(counts["all"])
            self.send(progress={"message": self._title, "fraction": fraction})

    def end_output(self) -> None:
        pass

    def done(self, title: str, seconds: float) -> None:
        pass


def _stop_on_close(channel: socket.socket, main_thread: int) -> None:
    with suppress(OSError):
        channel.recv(1)
    signal.pthread_kill(main_thread, signal.SIGTERM)


def _work(channel: socket.socket, build: Callable[[], None]) -> int:
    # Ctrl-C reaches only the backend, which then closes its end.
    os.setsid()
    os.nice(NICENESS)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = (channel, threading.get_ident())
    threading.Thread(target=_stop_on_close, args=arguments, daemon=True).start()
    reporter = steps.reporter = _Reporter(channel)
    try:
        build()
        return 0
    except (steps.SetupError, OSError) as error:
        reporter.send(error=str(error))
    except Exception:
        reporter.send(error=traceback.format_exc())
    return 1


def start(build: Callable[[], None]) -> dict[str, str]:
    """Returns the variable that hands it over to the program which this process becomes."""
    ours, theirs = socket.socketpair()
    if (pid := os.fork()) == 0:
        code = 1
        try:
            ours.close()
            code = _work(theirs, build)
        finally:
            os._exit(code)
    theirs.close()
    ours.set_inheritable(True)
    return {VARIABLE: f"{pid}:{ours.detach()}"}
