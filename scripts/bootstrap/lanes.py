"""Suites that run in a process of their own, with their output kept until they are done."""

from __future__ import annotations

import json
import multiprocessing
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Optional

from bootstrap.steps import say

# A check, and whether it passed. None stands for a pass with some of its tests skipped.
Verdict = tuple[str, Optional[bool]]
Verdicts = list[Verdict]


@contextmanager
def lane(
    name: str, run: Callable[[], Verdicts], niceness: int = 0
) -> Iterator[Callable[[], Verdicts]]:
    """Starts `run`, and yields a function that waits for it. Leaving early ends it."""
    with tempfile.TemporaryFile("a+b") as log, tempfile.TemporaryFile("w+") as answer:

        def work() -> None:
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)
            os.nice(niceness)
            with suppress(KeyboardInterrupt):
                json.dump(run(), answer)
                answer.flush()

        def show_log() -> None:
            log.seek(0)
            if text := log.read().decode(errors="replace"):
                say(text)
            log.truncate(0)

        def finish() -> Verdicts:
            say(f"\n== Waiting for {name}, which ran alongside")
            process.join()
            show_log()
            answer.seek(0)
            if text := answer.read():
                return [(check, passed) for check, passed in json.loads(text)]
            return [(f"{name}: cut short, with exit code {process.exitcode}", False)]

        process = multiprocessing.get_context("fork").Process(target=work)
        process.start()
        try:
            yield finish
        finally:
            process.terminate()
            process.join()
            show_log()
