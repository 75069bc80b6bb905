"""Runs `ringside-lab` on the host, for the commands that start a server of the user's."""

import asyncio
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from ringside.cli.exit_codes import ExitCode
from ringside.cli.signals import finishes_first, stop_on_signals
from ringside.config.settings import Settings
from ringside.errors import Refusal, StartError
from ringside.output.reader import MAX_LINE_BYTES

# Set-up puts shell commands here, which undo its own changes to the user's folder and variables.
SHELL_AS_IT_WAS = "SHELL_BEFORE_RINGSIDE"
NOT_BUILT = "The labs have not been built: use `npm run -s ringside -- ARGS`."


def lab_program(settings: Settings) -> Path:
    if settings.build_dir is None:
        raise StartError(NOT_BUILT)
    return settings.build_dir / "release" / "ringside-lab"


def cannot_run(program: Path, error: OSError) -> StartError:
    return StartError(f"Cannot run {program} ({error.strerror}): run `npm start`.")


def as_the_user(command: str) -> str:
    return os.environ.get(SHELL_AS_IT_WAS, "") + command


async def run_on_host(
    settings: Settings,
    arguments: Sequence[str],
    on_line: Callable[[bytes], None],
    sent: bytes = b"",
) -> tuple[int, bytes] | None:
    """Gives its exit code, as a shell would, and its stderr. None if the user stopped it.

    Either way its servers have gone, since their keepers hold its stderr open until then.
    """
    stop, program, pipe = stop_on_signals(), lab_program(settings), asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            program,
            *arguments,
            "--lifeline",
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            limit=MAX_LINE_BYTES,
            process_group=0,
        )
    except OSError as error:
        raise cannot_run(program, error) from None
    assert process.stdin
    assert process.stderr
    process.stdin.write(sent)
    errors = asyncio.create_task(process.stderr.read())
    reading = asyncio.create_task(_each_line(process, on_line))
    try:
        finished = await finishes_first(reading, stop)
    finally:
        process.stdin.close()
    await reading
    stderr, code = await errors, await process.wait()
    if not finished:
        return None
    if code == ExitCode.BAD_REQUEST:
        text = stderr.decode(errors="replace").partition("\n")[0].removeprefix("ringside-lab: ")
        raise Refusal(422, "bad_request", text)
    return (128 - code if code < 0 else code), stderr


async def _each_line(process: asyncio.subprocess.Process, take: Callable[[bytes], None]) -> None:
    assert process.stdout
    async for line in process.stdout:
        take(line)
