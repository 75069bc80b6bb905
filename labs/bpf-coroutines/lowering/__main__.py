"""Writes coroutines.o, the native code, and embedded.cpp, which holds the eBPF programs."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from lowering import ir
from lowering.clang import Clang
from lowering.embedding import embedded
from lowering.errors import LoweringError, NotForKernel
from lowering.programs import Program, programs_in
from lowering.segments import Cloner, Lowered


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="lowering", description=__doc__)
    parser.add_argument("source", type=Path, help="the C++ file that defines the coroutines")
    parser.add_argument("flags", nargs="*", help="after --: more flags for compiling it")
    parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
    parser.add_argument("--clang", type=Path, required=True, help="the pinned Clang")
    parser.add_argument("--demangler", type=Path, required=True, help="c++filt, for messages")
    for name, holds in (("per-side", "per_side_* functions"), ("programs", "whole programs")):
        about = f"a C file with the kernel's {holds}"
        parser.add_argument(f"--{name}", type=Path, action="append", default=[], help=about)
    return parser.parse_args()


def _written_in_c(clang: Clang, source: Path) -> list[Program]:
    try:
        return programs_in(clang.bpf_object(source, [], []))
    except NotForKernel as reason:
        raise LoweringError(f"{source}: error: a program {reason}.") from None


def _lower_all(cloner: Cloner, coroutines: list[ir.Coroutine]) -> list[Lowered]:
    lowered, errors = [], []
    for coroutine in coroutines:
        try:
            lowered.append(cloner.lower(coroutine))
        except LoweringError as error:
            errors.append(str(error))
    if errors:
        raise LoweringError("\n".join(errors))
    return lowered


def _build(asked: argparse.Namespace) -> None:
    clang, out = Clang(asked.clang), asked.out
    out.mkdir(parents=True, exist_ok=True)
    per_side = [out / f"per_side.{place}.bc" for place in range(len(asked.per_side))]
    for bitcode, source in zip(per_side, asked.per_side, strict=True):
        bitcode.write_bytes(clang.bitcode_of_c(source))

    module = clang.lower(asked.source, asked.flags)
    (out / "coroutines.ll").write_text(module)
    coroutines = ir.coroutines(module)
    cloner = Cloner(clang, asked.source, ir.retargeted(module), per_side, out)
    lowered = _lower_all(cloner, coroutines)
    programs = [each for source in asked.programs for each in _written_in_c(clang, source)]
    (out / "coroutines.o").write_bytes(clang.native_object(ir.native(module, coroutines)))
    (out / "embedded.cpp").write_text(embedded(lowered, programs))


def _demangled(message: str, demangler: Path) -> str:
    plain = re.sub(r"(calls|global) @", r"\1 ", message)
    done = subprocess.run([demangler], input=plain, capture_output=True, text=True, check=True)
    return done.stdout


if __name__ == "__main__":
    arguments = _arguments()
    try:
        _build(arguments)
    except LoweringError as error:
        sys.exit(_demangled(str(error), arguments.demangler))
    except OSError as error:
        sys.exit(str(error))
