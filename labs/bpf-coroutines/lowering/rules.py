"""What a kernel segment may not do, found in its IR, where each instruction still has its line."""

import re
from collections.abc import Iterator

from lowering import ir
from lowering.errors import NotForKernel

VALUE = r"%[\w.$-]+"
GLOBAL = r"@[\w.$]+"
# The first operand of `ptr` type, within a constant expression if that is what it is.
POINTER = re.compile(rf"\bptr [^%@]*?({VALUE}|{GLOBAL}|null\b|inttoptr\b)")
FLOATING = re.compile(
    r"= (f(add|sub|mul|div|rem|neg|cmp|pext|ptrunc|pto[su]i)|[su]itofp) "
    r"|call .*@llvm\.[\w.]+\.f(32|64|80)\b"
)
# The frame is the clone's one argument.
FRAME = "%0"


class _Values:
    """Where each value of a function comes from."""

    def __init__(self, instructions: list[str]) -> None:
        found = (re.match(rf"({VALUE}) = (.*)", each) for each in instructions)
        self._made_by = {each[1]: each[2] for each in found if each}

    def is_kernel_address(self, value: str, seen: frozenset[str] = frozenset()) -> bool:
        """In the frame, in a map or on the stack. Any other pointer is a mere number there."""
        if value == FRAME or value.startswith("@") or value in seen:
            return True
        made_by = self._made_by.get(value, "")
        if made_by.startswith("getelementptr"):
            origins = POINTER.findall(made_by)[:1]
        elif made_by.startswith("select"):
            origins = POINTER.findall(made_by)
        elif made_by.startswith("phi ptr"):
            origins = re.findall(rf"\[ [^%@]*?({VALUE}|{GLOBAL}|null)", made_by)
        elif "@llvm.bpf.passthrough" in made_by:
            origins = POINTER.findall(made_by.partition("(i32")[2])
        else:
            return made_by.startswith("alloca")
        return bool(origins) and all(self.is_kernel_address(o, seen | {value}) for o in origins)

    def is_masked(self, value: str) -> bool:
        made_by = self._made_by.get(value, "")
        if re.match(rf"and i\d+ {VALUE}, \d+|zext (nneg )?i[18] ", made_by):
            return True
        scaled = re.match(
            rf"(?:zext|shl|mul|add|or)[a-z ]* i\d+ ({VALUE})(?:, \d+| to )"
            rf"|.*@llvm\.bpf\.passthrough\S*\(i32 \d+, i\d+ ({VALUE})",
            made_by,
        )
        return scaled is not None and self.is_masked(scaled[1] or scaled[2])


def _addresses_used(instruction: str) -> list[str]:
    if access := re.search(r"^(?:\S+ = )?(?:load|store) .*, (ptr .*)", instruction):
        # A constant expression has commas of its own, but only one pointer.
        return POINTER.findall(access[1])[:1]
    if re.search(r"= (atomicrmw|cmpxchg) |@llvm\.mem(cpy|move|set)", instruction):
        return POINTER.findall(instruction)
    return []


def _objections(instruction: str, values: _Values) -> Iterator[str]:
    call = re.search(rf"\b(?:call|invoke) [^@]*?({GLOBAL}|{VALUE})\(", instruction)
    callee = call[1] if call and " asm " not in instruction else None
    if callee and callee.startswith("%"):
        yield "calls through a pointer"
    elif callee and not callee.startswith(("@llvm.", "@per_side_", f"@{ir.MARKER}")):
        yield f"calls {callee}, which exists only in user space"
    if FLOATING.search(instruction):
        yield "uses floating point, which eBPF does not have"
    if re.search(r"= s(div|rem) ", instruction):
        yield "divides signed numbers, which eBPF before Linux 6.6 cannot"
    if re.search(rf"@llvm\.mem(cpy|move|set)\S*\(.*, i64 {VALUE},", instruction):
        yield "copies or fills a length that is not a constant"
    for name in re.findall(GLOBAL, instruction):
        if name != callee and not name.startswith("@shared_"):
            yield f"uses the global {name}, and only one named shared_* is a map"
    if not all(map(values.is_kernel_address, _addresses_used(instruction))):
        yield "follows a pointer, which in the kernel is only a number: keep a value or an index"
    escape = re.search(
        r"^store (?:volatile |atomic )*(ptr .*), ptr |ptrtoint \(?(ptr .*)", instruction
    )
    if escape and any(map(values.is_kernel_address, POINTER.findall(escape[1] or escape[2])[:1])):
        yield "keeps the address of a variable, and user space must not see a kernel address"
    if "= getelementptr" in instruction:
        indexes = re.findall(rf", i\d+ ({VALUE})", instruction)
        if not all(map(values.is_masked, indexes)):
            yield "has an index that the verifier cannot bound: pass it through bounded<N>()"


def check(module: str) -> None:
    """Raises the first objection to an optimised clone."""
    # An invoke takes two lines.
    body = re.sub(r"\n +to label", " to label", ir.function(module, ir.CLONE))
    instructions = [line.strip() for line in body.splitlines()[1:]]
    values = _Values(instructions)
    for instruction in instructions:
        for objection in _objections(instruction, values):
            raise NotForKernel(objection, ir.line_of(module, instruction))
