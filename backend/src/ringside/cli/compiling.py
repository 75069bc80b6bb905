"""Compiles an exercise on the host, for `ringside check EXERCISE FILE`."""

import subprocess
import tempfile
from pathlib import Path

from ringside.catalogue.exercises import FOLDER, MAX_SOURCE_BYTES, checked_source
from ringside.cli.on_host import NOT_BUILT, cannot_run
from ringside.config.settings import Settings
from ringside.errors import Refusal, StartError
from ringside.runner import compiler
from ringside.runner.base import Exit


def compile_file(settings: Settings, path: Path) -> tuple[compiler.Compilation, str | None]:
    """What came of it, and the problem if there is no program."""
    if settings.toolchain_dir is None:
        raise StartError(NOT_BUILT)
    command = compiler.command(settings.toolchain_dir, settings.labs_dir / FOLDER)
    source, done = _read(path), compiler.Compilation()
    with tempfile.TemporaryDirectory(prefix="ringside-") as name:
        folder = Path(name)
        (folder / compiler.SOURCE).write_bytes(source)
        try:
            ended = subprocess.run(command, cwd=folder, capture_output=True, env={}, check=False)
        except OSError as error:
            raise cannot_run(Path(command[0]), error) from None
        done.stderr(ended.stderr)
        if ended.returncode == 0:
            done.stdout((folder / compiler.PROGRAM).read_bytes())
    return done, done.problem(Exit(ended.returncode))


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            source = checked_source(file.read(MAX_SOURCE_BYTES + 1))
    except OSError as error:
        raise Refusal(422, "bad_request", f"Cannot read {path} ({error.strerror}).") from None
    if b"\0" in source:
        message = f"{path} is a program, or text in UTF-16. Name the source, saved in UTF-8."
        raise Refusal(422, "bad_request", message)
    return source
