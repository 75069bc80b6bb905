"""The build step of bpf-coroutines, with the real Clang. Nothing here loads a program."""

import os
import platform
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from bootstrap import builds
from bootstrap.tools import Tools
from lowering.programs import EXIT, GOTO, Instruction, has_loop

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="this lab is for x86-64")

PRELUDE = """#include "segments.hpp"
using namespace ringside::bpf;
using Word = std::uint64_t;
Word elsewhere(Word) noexcept;
void keep(Word*) noexcept;
extern "C" void per_side_forgotten() noexcept;
extern "C" Word shared_table[64];
Word counter;
static Word own_counter = 5;
[[gnu::noinline]] inline Word triple(Word x) { return 3 * x; }
"""
# Each is the body of a kernel segment, with the reason that it cannot be one.
REFUSED = {
    "library": ("x = elsewhere(x);", "calls elsewhere(unsigned long), which exists only in user"),
    "allocates": ("keep(new Word(x));", "calls operator new(unsigned long)"),
    "indirect": ("x = f(x);", "calls through a pointer"),
    "floats": ("x = shared_table[0] * 1.5;", "uses floating point"),
    "divides": ("x = long(shared_table[0]) / long(x);", "divides signed numbers"),
    "global": ("x += counter;", "uses the global counter"),
    "static_global": ("x += own_counter++;", "uses the global own_counter"),
    "reads_pointer": ("x += *p;", "follows a pointer"),
    "writes_pointer": ("p[1] = x;", "follows a pointer"),
    "leaks": ("shared_table[0] = Word(&shared_table[1]);", "keeps the address of a variable"),
    "indexes": ("x = shared_table[x];", "has an index that the verifier cannot bound"),
    "fills": ("__builtin_memset(shared_table, 0, x);", "copies or fills a length"),
    "loops": ("while (x > 1) x = x % 2 ? 3 * x + 1 : x / 2, ++shared_table[0];", "has a loop"),
    "one_sided": ("per_side_forgotten();", "calls per_side_forgotten, which has no body"),
    "assembly": ('asm volatile("pause");', "is refused by the eBPF back end"),
}
ACCEPTED = {
    "inlines": "x = triple(x);",
    "masks": "x = shared_table[bounded<64>(x)];",
    "unrolls": "for (int i = 0; i < 4; ++i) x = x * x + shared_table[i];",
}


def coroutine(name, body, side="kernel"):
    return (
        f"Task {name}(Word x, Word* p, Word (*f)(Word) noexcept) {{\n"
        f"  co_await to_{side}();\n  {body}\n  co_return x;\n}}\n"
    )


def lower(folder, text):
    toolchain = Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])
    source = folder / "mine.cpp"
    source.write_text(text)
    command = [sys.executable, "-B", "-m", "lowering", f"--out={folder}"]
    command += [f"--clang={builds.bpf_clang()}"]
    command += [f"--demangler={next(toolchain.glob('bin/*-c++filt'))}", source, "--"]
    command += [*Tools(toolchain, {}).clang_flags(), "-Iprogram"]
    return subprocess.run(command, cwd=builds.BPF_SOURCES, capture_output=True, text=True)


def line_of(text, name):
    return text[: text.index(f"Task {name}(")].count("\n") + 1


@pytest.fixture(scope="module")
def refusal(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refused")
    bodies = {name: body for name, (body, _) in REFUSED.items()} | ACCEPTED
    text = PRELUDE + "".join(coroutine(name, body) for name, body in bodies.items())
    return text, lower(folder, text), folder


@pytest.mark.parametrize("name", REFUSED)
def test_a_segment_that_cannot_run_in_the_kernel_is_named_with_its_reason(refusal, name):
    text, done, _ = refusal
    (message,) = (line for line in done.stderr.splitlines() if f"'{name}'" in line)
    awaits = line_of(text, name) + 1
    start = f"the segment of '{name}' after the co_await on line {awaits} cannot run in the kernel"
    assert f"error: {start}: it {REFUSED[name][1]}" in message
    # These three are found in the machine code, which has no lines.
    blamed = awaits if name in ("loops", "one_sided", "assembly") else awaits + 1
    assert f"mine.cpp:{blamed}: " in message


def test_the_build_then_fails_and_blames_no_other_segment(refusal):
    _, done, folder = refusal
    assert done.returncode == 1
    assert len(done.stderr.splitlines()) == len(REFUSED)
    assert not (folder / "embedded.cpp").exists()


def test_user_segments_may_do_all_that_and_only_kernel_segments_are_embedded(tmp_path):
    user = "\n  ".join(body for body, _ in REFUSED.values())
    mixed = f"x = x * x;\n  co_await to_user();\n  {user}\n  co_await to_kernel();\n  x = x * x;"
    text = PRELUDE + coroutine("mixed", mixed) + coroutine("native", user, "user")
    done = lower(tmp_path, text)
    assert done.returncode == 0, done.stderr
    lines = [n for n, line in enumerate(text.splitlines(), 1) if "to_kernel()" in line]
    programs = re.findall(r'Program\{"(\w+)"', (tmp_path / "embedded.cpp").read_text())
    assert programs == [*(f"mixed_{line}" for line in lines), "mixed_loop"]


def test_a_mistake_in_the_source_gets_the_compilers_own_message(tmp_path):
    done = lower(tmp_path, "int broken = missing;\n")
    assert done.returncode == 1
    assert "mine.cpp:1:14: error: use of undeclared identifier 'missing'" in done.stderr


def test_a_loop_is_a_cycle_and_not_any_jump_backwards():
    equal, chance = 0x15, random.Random(8)
    for _ in range(200):
        # Jumps only go forward in this order, wherever the instructions lie.
        order = chance.sample(range(12), 12)
        code = [Instruction(EXIT, 0, 0, 0)] * 12
        for rank, place in enumerate(order[:-1]):
            code[place] = Instruction(GOTO, 0, chance.choice(order[rank + 1 :]) - place - 1, 0)
        assert not has_loop(code)
        code[order[-1]] = Instruction(equal, 0, chance.choice(order) - order[-1] - 1, 0)
        assert has_loop(code)
