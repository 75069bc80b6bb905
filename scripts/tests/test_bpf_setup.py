"""Only an operator who turns the eBPF lab on waits for Clang."""

import os
from pathlib import Path

import pytest

from bootstrap import builds, conda, tasks
from bootstrap.places import build_dir
from bootstrap.steps import STAMP
from bootstrap.tools import Tools


class ClangWantedError(Exception):
    pass


@pytest.fixture
def tools_with(monkeypatch, tmp_path):
    """In an empty cache, where asking for Clang raises."""

    def wanted():
        raise ClangWantedError

    monkeypatch.setenv("RINGSIDE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("RINGSIDE_ENABLE_BPF", raising=False)
    monkeypatch.setattr(builds, "bpf_clang", wanted)
    monkeypatch.setattr(builds, "PLATFORM", "linux-64")
    toolchain = Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"])
    return lambda **variables: Tools(toolchain, variables)


@pytest.mark.parametrize("variables", [{}, {"RINGSIDE_ENABLE_BPF": "0"}])
def test_while_the_lab_is_off_nothing_is_fetched_or_built(tools_with, tmp_path, variables):
    tasks.build_bpf_if_on(tools_with(**variables))
    assert not (tmp_path / "cache").exists()


def test_the_variable_or_the_course_file_turns_it_on(tools_with, tmp_path):
    course = tmp_path / "course.toml"
    course.write_text("enable_bpf = true\n")
    for variables in ({"RINGSIDE_ENABLE_BPF": "1"}, {"RINGSIDE_CONFIG": str(course)}):
        with pytest.raises(ClangWantedError):
            tasks.build_bpf_if_on(tools_with(**variables))


def test_a_library_from_other_sources_is_kept_from_the_image_and_then_dropped(tools_with):
    library = build_dir() / builds.BPF_LIBRARY
    library.parent.mkdir(parents=True)
    library.touch()
    (library.parent / STAMP).write_text("other sources")
    builds.image_context(
        tools_with(), Path(os.environ["RINGSIDE_BUILD_DIR"], "release/ringside-lab")
    )
    assert (build_dir() / "image/rootfs/bin/ringside-lab").exists()
    assert not (build_dir() / "image/rootfs" / builds.BPF_LIBRARY).exists()
    tasks.build_bpf_if_on(tools_with())
    assert not library.exists()


@pytest.mark.parametrize("name", ["bpf", "lint"])
def test_the_checks_have_already_downloaded_every_package_of_that_clang(name):
    ours, checks = (conda.read_specs(conda.PINS / f"{n}.linux-64.lock") for n in (name, "checks"))
    assert set(ours) < set(checks)
