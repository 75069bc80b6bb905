"""Compiles a reader's source: the command, its bounds, and what its output says."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from ringside.catalogue.manifest import MIB, ExtraPermissions, Limits
from ringside.runner.base import Exit, Job
from ringside.runner.slots import Slot
from ringside.runs import CompilerNote

SOURCE, PROGRAM = "server.cpp", "server"
TIMEOUT_S = 15
LIMITS = Limits(memory_mib=768, pids=16, nofile=256)
MAX_PROGRAM_BYTES = 2 * MIB
MAX_OUTPUT_BYTES = 32 * 1024
MAX_NOTES = 50
# What labs/image/compile.cpp exits with.
EXIT_OUT_OF_TIME = 124
# Beyond a lab's. Which of each pair is used depends on the processor.
SYSCALLS = ["alarm", "setitimer", "chmod", "fchmodat", "umask", "unlink", "unlinkat", "vfork"]
NOTE = re.compile(
    rf"^{re.escape(SOURCE)}:(\d{{1,6}}):(\d{{1,6}}): (?:fatal )?(error|warning): (.+)$", re.M
)


def command(toolchain: PurePath, headers: PurePath) -> list[str]:
    """It turns SOURCE into PROGRAM, in the working folder."""
    options = ["-std=c++20", "-O2", "-Wall", "-Wextra", "-fmax-errors=20", "-s"]
    folders = [f"-isystem{toolchain / 'include'}", f"-I{headers}", f"-L{toolchain / 'lib'}"]
    return [str(toolchain / "bin/g++"), *options, *folders, SOURCE, "-luring", "-o", PROGRAM]


def compile_job(run_id: str, source: bytes, image_id: str, slot: Slot, deadline_s: float) -> Job:
    compiler = command(PurePath("/toolchain"), PurePath("/exercise"))
    return Job(
        run_id,
        [str(len(source)), str(TIMEOUT_S), *compiler],
        LIMITS,
        slot,
        deadline_s,
        container="compile",
        allows=ExtraPermissions(syscalls=SYSCALLS),
        input=source,
        compiler_image=image_id,
    )


@dataclass
class Compilation:
    """Takes a compiler's output, and drops what is beyond the bounds."""

    program: bytes = b""
    said: bytes = b""

    def stdout(self, chunk: bytes) -> None:
        if len(self.program) <= MAX_PROGRAM_BYTES:
            self.program += chunk

    def stderr(self, chunk: bytes) -> None:
        self.said += chunk[: MAX_OUTPUT_BYTES - len(self.said)]

    @property
    def text(self) -> str:
        cut = "\n[The rest is left out.]" if len(self.said) >= MAX_OUTPUT_BYTES else ""
        return self.said.decode(errors="replace") + cut

    def problem(self, ending: Exit) -> str | None:
        """One sentence, which quotes nothing of the source. None if there is a program."""
        if ending.code == EXIT_OUT_OF_TIME:
            return f"The compiler was stopped after {TIMEOUT_S} s."
        if ending.out_of_memory:
            return f"The compiler ran out of its {LIMITS.memory_mib} MiB of memory."
        if ending.code != 0:
            lines = [note.line for note in notes_in(self.text) if note.severity == "error"]
            return "It does not compile" + (f": see line {lines[0]}." if lines else ".")
        if len(self.program) > MAX_PROGRAM_BYTES:
            return f"The program is larger than {MAX_PROGRAM_BYTES // MIB} MiB."
        return None


def notes_in(output: str) -> list[CompilerNote]:
    return [
        CompilerNote(line=int(line), column=int(column), severity=severity, message=message)
        for line, column, severity, message in NOTE.findall(output)[:MAX_NOTES]
    ]
