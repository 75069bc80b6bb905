"""The build optimises only what is measured, and the linker must not undo that."""

import os
from pathlib import Path

from bench import lab

NM = next(Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"]).glob("bin/*-conda-linux-gnu-nm"))


def inline_functions(*files):
    """The sizes of each weak function's copies, by name."""
    sizes = {}
    for line in lab.output_of(str(NM), "--print-size", *files).splitlines():
        match line.split():
            case [_, size, "W", name]:
                sizes.setdefault(name, set()).add(size)
    return sizes


def test_an_inline_function_that_a_server_uses_is_the_optimised_copy():
    tree = Path(lab.program()).parent
    optimised = inline_functions(*map(str, tree.glob("CMakeFiles/ringside.dir/**/*.o")))
    plain = inline_functions(str(tree / "libringside-unmeasured.a"))
    linked = inline_functions(lab.program())
    contested = [name for name in optimised.keys() & plain.keys() if plain[name] - optimised[name]]
    assert len(contested) > 20
    assert [name for name in contested if not linked[name] <= optimised[name]] == []
