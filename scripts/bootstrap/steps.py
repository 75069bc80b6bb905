"""Steps that run only when their inputs have changed, and that can be interrupted at any point."""

from __future__ import annotations

import fcntl
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bootstrap.places import cache_dir

STAMP = ".ringside-stamp"
LINES_SHOWN_ON_FAILURE = 60
SECONDS_BETWEEN_LOG_LINES = 5.0


class SetupError(Exception):
    """A step failed. The message says which, and what to try."""


def say(text: str) -> None:
    """Progress goes to stderr, so that `ringside run --json` prints nothing but the run."""
    print(text, file=sys.stderr, flush=True)


class Reporter:
    """Shows each step and its latest line: redrawn on a terminal, and now and then in a log."""

    _last_shown_s = 0.0

    def begin(self, title: str) -> None:
        self._last_shown_s = time.monotonic()
        say(f"{title} ...")

    def output(self, line: str) -> None:
        text = "  " + re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", line).strip()
        if not text.strip():
            return
        if sys.stderr.isatty():
            self._redraw(text[: shutil.get_terminal_size().columns - 1])
        elif time.monotonic() - self._last_shown_s >= SECONDS_BETWEEN_LOG_LINES:
            self._last_shown_s = time.monotonic()
            say(text)

    def end_output(self) -> None:
        if sys.stderr.isatty():
            self._redraw("")

    def done(self, title: str, seconds: float) -> None:
        say(f"{title}: done in {seconds:.0f} s")

    @staticmethod
    def _redraw(text: str) -> None:
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


# A process that works in the background puts its own here.
reporter = Reporter()


def sources(folder: Path, skip: Iterable[str] = ()) -> list[Path]:
    """Every file under the folder, but for hidden ones and those under the names to skip."""
    skipped = {"__pycache__", *skip}
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in skipped and name[0] != "."]
        found += [Path(parent, name) for name in files if name[0] != "."]
    return sorted(found)


def fingerprint(*inputs: str | Path, within: Path | None = None) -> str:
    """A hash of strings, and of files by content and by name, which may start `within` a folder."""
    digest = hashlib.sha256()
    for item in inputs:
        if isinstance(item, str):
            parts = [item.encode()]
        else:
            parts = [bytes(item.relative_to(within) if within else item), item.read_bytes()]
        for part in parts:
            digest.update(len(part).to_bytes(8, "big") + part)
    return digest.hexdigest()[:16]


@contextmanager
def _alone(title: str, output: Path) -> Iterator[None]:
    locks = cache_dir() / "locks"
    locks.mkdir(parents=True, exist_ok=True)
    with (locks / fingerprint(str(output))).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            reporter.begin(f"{title}: waiting for another Ringside process that is doing the same")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def is_current(output: Path, inputs: str) -> bool:
    try:
        return (output / STAMP).read_text() == inputs
    except FileNotFoundError:
        return False


def step(title: str, output: Path, inputs: str, make: Callable[[], None]) -> Path:
    """Makes the output folder unless it was made from the same inputs.

    The stamp lives in the output and is written last, so a step that was cut short, or whose output
    was deleted, runs again.
    """
    if is_current(output, inputs):
        return output
    with _alone(title, output):
        if not is_current(output, inputs):
            reporter.begin(title)
            started = time.monotonic()
            (output / STAMP).unlink(missing_ok=True)
            make()
            (output / STAMP).write_text(inputs)
            reporter.done(title, time.monotonic() - started)
    return output


def remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def run(
    command: Sequence[str | Path],
    *,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> str:
    """Runs a command with its progress shown, and returns the end of its output."""
    words = [str(word) for word in command]
    tail: deque[str] = deque(maxlen=LINES_SHOWN_ON_FAILURE)
    with subprocess.Popen(
        words,
        env=env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            if niceness := os.nice(0):
                # A new session is a new scheduling group, which would not inherit this.
                with suppress(OSError):
                    Path(f"/proc/{process.pid}/autogroup").write_text(str(niceness))
            for line in process.stdout or ():
                tail.append(line)
                reporter.output(line)
        except BaseException:
            # Nothing may go on writing to the output once its lock is released.
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            raise
        finally:
            reporter.end_output()
    if process.returncode != 0:
        raise SetupError(f"{''.join(tail)}\n`{shlex.join(words)[:200]}` failed, as shown above.")
    return "".join(tail)
