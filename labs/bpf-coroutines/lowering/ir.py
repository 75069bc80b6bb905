"""Reads and edits LLVM IR as text, in the form that the pinned Clang prints."""

import re
from dataclasses import dataclass

from lowering.errors import LoweringError

MARKER = "kernel_segment_begins"
CLONE = "segment"
BPF_TARGET = (
    'target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"\ntarget triple = "bpfel"\n'
)
LINKAGE = r"(?:(?:private|internal|linkonce_odr|weak_odr|available_externally|dso_local|hidden) )*"
INDEX_LOAD = re.compile(r"%index = load i(\d+), ptr %index\.addr.*")
MARKER_CALL = re.compile(rf"^.* call void @{MARKER}\(.*\n", re.MULTILINE)


@dataclass(frozen=True)
class Coroutine:
    name: str
    resume: str  # The symbol of its resume function, which switches on the index.
    frame_bytes: int
    index_offset: int
    index_bits: int


def function(module: str, symbol: str) -> str:
    found = re.search(rf"^define [^@\n]*@{re.escape(symbol)}\(.*?^}}$", module, re.M | re.S)
    if not found:
        raise LoweringError(f"The IR has no function {symbol}.")
    return found[0]


def _metadata(module: str, number: str) -> str:
    found = re.search(rf"^!{number} = (.*)", module, re.MULTILINE)
    return found[1] if found else ""


def line_of(module: str, instruction: str) -> int | None:
    """The line in the coroutine itself, however deep in inlined code the instruction is."""
    line = None
    reference = re.search(r"!dbg !(\d+)", instruction)
    while reference:
        location = _metadata(module, reference[1])
        number = re.search(r"\bline: (\d+)", location)
        line = int(number[1]) if number else None
        reference = re.search(r"inlinedAt: !(\d+)", location)
    return line or None


def coroutines(module: str) -> list[Coroutine]:
    """Those that may ask for the kernel."""
    found = []
    for symbol in re.findall(r"^define [^@\n]*@([\w.$]+\.resume)\(", module, re.MULTILINE):
        body = function(module, symbol)
        if not MARKER_CALL.search(body):
            continue
        head = re.search(r"dereferenceable\((\d+)\).*!dbg !(\d+) \{", body.partition("\n")[0])
        name = head and re.search(r'name: "([^"]*)"', _metadata(module, head[2]))
        offset = re.search(r"%index\.addr = getelementptr .* i8, ptr %0, i64 (\d+)", body)
        load = INDEX_LOAD.search(body)
        if not (head and name and offset and load) or int(load[1]) > 8:
            raise LoweringError(
                f"Could not find the frame's size and one-byte index in {symbol}. This takes the "
                "pinned Clang, and at most 256 suspension points."
            )
        found.append(Coroutine(name[1], symbol, int(head[1]), int(offset[1]), int(load[1])))
    return found


def native(module: str, exported: list[Coroutine]) -> str:
    """The module as it was, with a name for each resume function that the scheduler must know."""
    names = [
        f"@lowered_resume_{place} = hidden constant ptr @{each.resume}\n"
        for place, each in enumerate(exported)
    ]
    return MARKER_CALL.sub("", module) + "".join(names)


def _define_inline(line: re.Match[str]) -> str:
    rest = re.sub(r" comdat(\([^)]*\))?", "", line[1])
    return "define internal " + re.sub(r" (#\d+)", r" alwaysinline \1", rest, count=1)


def retargeted(module: str) -> str:
    """The module for eBPF, with every function left to be inlined or dropped."""
    for pattern, replacement in (
        (r"^(target |@llvm\.(global_[cd]tors|used|compiler\.used) ).*\n", ""),
        (r' "(target-cpu|target-features|tune-cpu)"="[^"]*"', ""),
        (r",?~\{(dirflag|fpsr|flags)\}", ""),
        # User space writes these too, so the optimiser must not think that it sees every use.
        (rf"^(@\S+ = ){LINKAGE}((?:\w*unnamed_addr |thread_local )*global )", r"\1weak \2"),
    ):
        module = re.sub(pattern, replacement, module, flags=re.MULTILINE)
    module = re.sub(
        r"^attributes .*",
        lambda line: re.sub(r" (noinline|optnone|uwtable)\b", "", line[0]),
        module,
        flags=re.MULTILINE,
    )
    return BPF_TARGET + re.sub(rf"^define {LINKAGE}(.*)", _define_inline, module, flags=re.M)


# region: clone
def cloned(module: str, coroutine: Coroutine, index: int) -> str:
    """With the index a constant, the optimiser leaves one segment of the resume function."""
    original = function(module, coroutine.resume)
    clone = INDEX_LOAD.sub(rf"%index = add i\1 0, {index}", original)
    clone = re.sub(r"^define [^(]*", f"define void @{CLONE}", clone)
    return module.replace(original, clone).replace(f"@{coroutine.resume}", f"@{CLONE}")


# endregion: clone


def finished(module: str, symbol: str) -> str:
    """An optimised clone, ready to link under this name."""
    module = MARKER_CALL.sub("", module).replace(f"@{CLONE}(", f"@{symbol}(")
    module = module.replace(" personality ptr @__gxx_personality_v0", "")
    # LLVM drops debug information whose version it does not know.
    return module.replace('"Debug Info Version"', '"No Debug Info"')
