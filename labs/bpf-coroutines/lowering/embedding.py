"""Writes the programs as C++, in the types of program/embedded.hpp."""

import json
import re
from collections.abc import Iterable

from lowering.programs import Program
from lowering.segments import Lowered


def _braced(*parts: object) -> str:
    return "{" + ", ".join(map(str, parts)) + "}"


def _program(program: Program) -> str:
    name = re.sub(r"\W", "_", program.name, flags=re.ASCII)  # The kernel refuses any other.
    words = _braced(*(f"{each.word():#018x}" for each in program.instructions))
    maps = _braced(*map(json.dumps, program.maps))
    return "\n    Program" + _braced(json.dumps(name), words, maps, program.callback_at)


def _coroutine(place: int, lowered: Lowered) -> str:
    of = lowered.coroutine
    segments = [_braced(_braced(*s.indexes), s.line, _program(s.program)) for s in lowered.segments]
    frame = (of.frame_bytes, of.index_offset, (1 << of.index_bits) - 1)
    code = (_braced(*segments), _program(lowered.dispatcher))
    return "\n  " + _braced(json.dumps(of.name), f"lowered_resume_{place}", *frame, *code)


def _getter(kind: str, name: str, items: Iterable[str]) -> str:
    return (
        f"const std::vector<{kind}>& {name}() {{\n"
        f"  static const std::vector<{kind}> all{_braced(*items)};\n  return all;\n}}\n"
    )


def embedded(coroutines: list[Lowered], programs: list[Program]) -> str:
    places = range(len(coroutines))
    return "".join(
        [
            '// Written by the lowering.\n#include "embedded.hpp"\n',
            *(f'extern "C" void (*const lowered_resume_{place})(void*);\n' for place in places),
            "namespace ringside::bpf::embedded {\n",
            _getter("Coroutine", "coroutines", map(_coroutine, places, coroutines)),
            _getter("Program", "programs", map(_program, programs)),
            "}\n",
        ]
    )
