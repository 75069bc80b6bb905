"""Turns the sections of an eBPF object file into instructions that the kernel takes as they are."""

import graphlib
import struct
from dataclasses import dataclass
from typing import NamedTuple

from lowering.errors import NotForKernel

SHT_SYMTAB, SHT_REL = 2, 9
SHF_EXECINSTR = 4
LOAD_64, CALL, EXIT, GOTO, LONG_GOTO = 0x18, 0x85, 0x95, 0x05, 0x06
JUMP_CLASSES = (5, 6)
# What the immediate of a 64-bit load stands for.
PSEUDO_FUNC, PSEUDO_MAP_IDX_VALUE = 4, 6
CALLBACK = ".text"


class Instruction(NamedTuple):
    opcode: int
    registers: int  # The source is the upper four bits.
    offset: int
    immediate: int

    def loading(self, kind: int, immediate: int) -> "Instruction":
        return self._replace(registers=self.registers | kind << 4, immediate=immediate)

    def word(self) -> int:
        return int.from_bytes(struct.pack("<BBhi", *self), "little")


@dataclass(frozen=True)
class Program:
    name: str
    instructions: list[Instruction]
    maps: list[str]
    callback_at: int


class _Section(NamedTuple):
    name: int
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class _Code(NamedTuple):
    instructions: list[Instruction]
    references: dict[int, str]  # By instruction: a symbol's name, or its section's if it has none.


def _read(elf: bytes) -> dict[str, _Code]:
    (table,) = struct.unpack_from("<Q", elf, 0x28)
    size, count, names = struct.unpack_from("<3H", elf, 0x3A)
    sections = [
        _Section(*struct.unpack_from("<2I4Q2I", elf, table + i * size)) for i in range(count)
    ]

    def content(section: _Section) -> bytes:
        return elf[section.offset : section.offset + section.size]

    def string(section: int, offset: int) -> str:
        return content(sections[section])[offset:].partition(b"\0")[0].decode()

    (symtab,) = (each for each in sections if each.kind == SHT_SYMTAB)
    symbols = [
        string(symtab.link, name) or string(names, sections[home].name)
        for name, home in struct.iter_unpack("<I2xH16x", content(symtab))
    ]
    code = {
        place: _Code([Instruction(*each) for each in struct.iter_unpack("<BBhi", content(it))], {})
        for place, it in enumerate(sections)
        if it.flags & SHF_EXECINSTR and it.size
    }
    for section in sections:
        if section.kind == SHT_REL and section.info in code:
            for offset, symbol in struct.iter_unpack("<Q4xI", content(section)):
                code[section.info].references[offset // 8] = symbols[symbol]
    return {string(names, sections[place].name): each for place, each in code.items()}


def has_loop(instructions: list[Instruction]) -> bool:
    following: dict[int, list[int]] = {}
    for place, (opcode, _, offset, immediate) in enumerate(instructions):
        jumps = opcode & 7 in JUMP_CLASSES and opcode not in (CALL, EXIT)
        following[place] = [] if opcode in (EXIT, GOTO, LONG_GOTO) else [place + 1]
        if jumps:
            following[place].append(place + 1 + (immediate if opcode == LONG_GOTO else offset))
    try:
        graphlib.TopologicalSorter(following).prepare()
    except graphlib.CycleError:
        return True
    return False


def _linked(name: str, sections: dict[str, _Code]) -> Program:
    instructions, references = list(sections[name].instructions), dict(sections[name].references)
    callback_at = len(instructions) if CALLBACK in references.values() else 0
    if callback_at:
        instructions += sections[CALLBACK].instructions
        references |= {callback_at + at: to for at, to in sections[CALLBACK].references.items()}
    maps: list[str] = []
    for place, symbol in references.items():
        load = instructions[place]
        if load.opcode != LOAD_64:
            raise NotForKernel(f"calls @{symbol}, which has no body that could be inlined")
        if symbol == CALLBACK:
            distance = callback_at + load.immediate // 8 - place - 1
            instructions[place] = load.loading(PSEUDO_FUNC, distance)
        elif symbol.startswith("."):
            raise NotForKernel(f"needs data in {symbol}, which no map holds")
        else:
            if symbol not in maps:
                maps.append(symbol)
            instructions[place] = load.loading(PSEUDO_MAP_IDX_VALUE, maps.index(symbol))
            instructions[place + 1] = instructions[place + 1]._replace(immediate=load.immediate)
    # Verifiers differ in the loops that they take, and nothing can interrupt one that runs on.
    if has_loop(instructions):
        raise NotForKernel("has a loop: put a co_await in it, so that each pass is a segment")
    return Program(name.removeprefix("program/"), instructions, maps, callback_at)


def programs_in(elf: bytes) -> list[Program]:
    """Each section is a program. The one function in .text, if any, is their callback."""
    sections = _read(elf)
    return [_linked(name, sections) for name in sections if name != CALLBACK]
