"""The few ways in which the lowering runs Clang."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lowering.errors import LoweringError

GLUE = Path(__file__).parent / "glue"
# eBPF has no vectors, and either side's code comes from the same IR.
SCALAR = ("-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-discard-value-names")
# v3 is what every kernel with bpf_loop takes.
BPF = ("--target=bpfel", "-mcpu=v3", "-Wno-override-module", *SCALAR)
BPF_C = (*BPF, "-ffreestanding", "-Wall", "-Werror", f"-I{GLUE}")


@dataclass(frozen=True)
class Clang:
    program: Path

    def lower(self, source: Path, flags: Sequence[str]) -> str:
        """After this every coroutine is split, and each offset into its frame is a constant."""
        # region: lower-once
        options = ["-std=c++20", "-fPIC", "-fno-stack-protector", "-fno-jump-tables", *SCALAR]
        options += ["-gline-tables-only", "-S", "-emit-llvm"]
        # endregion: lower-once
        return self._run(*options, *flags, source).decode()

    def native_object(self, ir: str) -> bytes:
        return self._run("-O2", "-fPIC", "-Wno-override-module", "-c", "-xir", "-", given=ir)

    def optimised_for_bpf(self, ir: str) -> str:
        return self._run(*BPF, "-S", "-emit-llvm", "-xir", "-", given=ir).decode()

    def bitcode_of_ir(self, ir: str) -> bytes:
        return self._run(*BPF, "-w", "-c", "-emit-llvm", "-xir", "-", given=ir)

    def bitcode_of_c(self, source: Path) -> bytes:
        return self._run(*BPF_C, "-c", "-emit-llvm", source)

    def bpf_object(self, source: Path, macros: Sequence[str], linked: Sequence[Path]) -> bytes:
        """Each file of bitcode gives the functions that the ones before it call."""
        options = [f"-D{macro}" for macro in macros]
        for path in linked:
            options += ["-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(path)]
        return self._run(*BPF_C, *options, "-c", source)

    def _run(self, *arguments: str | Path, given: str = "") -> bytes:
        command = [self.program, *arguments, "-o", "-"]
        done = subprocess.run(command, input=given.encode(), capture_output=True, check=False)
        if done.returncode != 0:
            raise LoweringError(done.stderr.decode(errors="replace").strip())
        return done.stdout
