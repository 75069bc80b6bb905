"""Makes a program of each kernel segment of a coroutine, and one that dispatches them all."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from lowering import ir, rules
from lowering.clang import GLUE, Clang
from lowering.errors import LoweringError, NotForKernel
from lowering.programs import Program, programs_in


@dataclass(frozen=True)
class Segment:
    indexes: list[int]  # Those that never occur may lead to the same code as one that does.
    line: int
    symbol: str
    bitcode: Path
    program: Program


@dataclass(frozen=True)
class Lowered:
    coroutine: ir.Coroutine
    segments: list[Segment]
    dispatcher: Program


@dataclass(frozen=True)
class Cloner:
    clang: Clang
    source: Path
    module: str  # Retargeted.
    per_side: list[Path]  # Bitcode.
    folder: Path

    def lower(self, coroutine: ir.Coroutine) -> Lowered:
        """Raises one error, with a line for every segment that cannot run in the kernel."""
        segments, errors = [], []
        for clone, indexes in self._kernel_clones(coroutine).items():
            line = ir.line_of(clone, "".join(ir.MARKER_CALL.findall(clone))) or 0
            try:
                segments.append(self._segment(coroutine, clone, indexes, line))
            except NotForKernel as reason:
                errors.append(
                    f"{self.source}:{reason.line or line}: error: the segment of "
                    f"'{coroutine.name}' after the co_await on line {line} cannot run in the "
                    f"kernel: it {reason}."
                )
        if errors:
            raise LoweringError("\n".join(errors))
        return Lowered(coroutine, segments, self._dispatcher(coroutine, segments))

    def _kernel_clones(self, coroutine: ir.Coroutine) -> dict[str, list[int]]:
        def clone_at(index: int) -> str:
            return self.clang.optimised_for_bpf(ir.cloned(self.module, coroutine, index))

        clones: dict[str, list[int]] = {}
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            for index, clone in enumerate(pool.map(clone_at, range(1 << coroutine.index_bits))):
                if ir.MARKER_CALL.search(clone):
                    clones.setdefault(clone, []).append(index)
        return clones

    def _segment(self, of: ir.Coroutine, clone: str, indexes: list[int], line: int) -> Segment:
        symbol = f"segment_{indexes[0]}"
        bitcode = self.folder / f"{of.resume}.{indexes[0]}.bc"
        bitcode.with_suffix(".ll").write_text(clone)
        rules.check(clone)
        bitcode.write_bytes(self.clang.bitcode_of_ir(ir.finished(clone, symbol)))
        program = self._program(f"{of.name}_{line}", "segment.c", [f"SEGMENT={symbol}"], [bitcode])
        return Segment(indexes, line, symbol, bitcode, program)

    def _dispatcher(self, of: ir.Coroutine, segments: list[Segment]) -> Program:
        cases = " ".join(
            f"X({' '.join(f'case {index}:' for index in each.indexes)}, {each.symbol})"
            for each in segments
        )
        macros = [f"INDEX_OFFSET={of.index_offset}", f"INDEX_MASK={(1 << of.index_bits) - 1}"]
        macros.append(f"SEGMENTS(X)={cases}")
        clones = [segment.bitcode for segment in segments]
        try:
            return self._program(f"{of.name}_loop", "dispatcher.c", macros, clones)
        except NotForKernel as reason:
            raise LoweringError(
                f"{self.source}: error: the dispatcher of '{of.name}' {reason}."
            ) from None

    def _program(self, name: str, glue: str, macros: list[str], clones: list[Path]) -> Program:
        try:
            elf = self.clang.bpf_object(GLUE / glue, macros, [*clones, *self.per_side])
        except LoweringError as error:
            # The position that it gives is in the glue.
            said = str(error).partition("error: ")[2].partition("\n")[0] or str(error)
            raise NotForKernel(f'is refused by the eBPF back end ("{said}")') from None
        (program,) = programs_in(elf)
        return replace(program, name=name)
