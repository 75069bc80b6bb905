"""The coroutines lab, and its character count against the real wc."""

import os
import random
import subprocess
from pathlib import Path

import pytest

from bench import counting, lab
from harness import verdicts
from ringside.catalogue.loading import load_catalogue

MANIFEST = load_catalogue(Path(__file__).parents[1]).find("coroutines")


def columns_of(experiment):
    return [column.key for column in MANIFEST.columns_at({"experiment": experiment})]


def test_every_server_is_measured_beside_its_baseline():
    run = lab.run("run", "coroutines", conns=16, depth=2)
    assert len(run.rows) == 6
    for row in run.rows.values():
        assert row["errors"] == 0
        assert all(row[key] is not None for key in columns_of("servers"))
        assert row["syscalls_per_req"] > 0
    assert {(each["row"], each["baseline"]) for each in run.summary["comparisons"]} == {
        *(("coro", "uring"), ("coro-ring", "uring"), ("coro-http", "coro")),
        *(("coro-ring", "uring-batched"), ("uring-callback", "uring-batched")),
    }
    # The other claims do not apply to pipelined requests.
    assert list(verdicts(run)) == ["await-is-cheap"]


def test_both_readers_find_what_the_file_was_made_with():
    run = lab.run("run", "coroutines", experiment="count", file_mib=8, read_kib=128)
    plain, awaited = run.rows["read"], run.rows["coro-count"]
    assert all(row[key] is not None for row in (plain, awaited) for key in columns_of("count"))
    for key in ("lines", "characters", "bytes"):
        assert plain[key] == awaited[key]
    assert 0 < awaited["lines"] < awaited["characters"] < awaited["bytes"]
    # Eight reads a MiB, and a few calls for the file.
    assert 8 < plain["syscalls_per_mib"] < 9
    assert 8 < awaited["syscalls_per_mib"] < 9
    found = verdicts(run)
    assert (found["count-is-exact"], found["count-in-constant-memory"]) == ("held", "held")
    assert "ring-does-not-speed-a-count" in found
    assert "generator" not in f"{run.warnings} {run.environment}"


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(b"", id="empty"),
        pytest.param(b"no newline", id="one line"),
        pytest.param(random.Random(1).randbytes(3_000_000), id="binary"),
        pytest.param(bytes(100_000), id="zeros"),
        pytest.param("µ→𝄞\n".encode() * 300_000, id="characters that straddle reads"),
        pytest.param("a𝄞".encode()[:-1], id="a character cut short"),
    ],
)
def test_the_count_equals_wcs(tmp_path, content):
    path = tmp_path / "file"
    path.write_bytes(content)
    assert counting.ours(path, variant="sanitize").totals == counting.wc(path)


def test_a_gibibyte_is_counted_in_the_memory_of_an_empty_file(tmp_path):
    path = tmp_path / "file"
    path.touch()
    empty = counting.ours(path)
    try:
        counting.write_text(path, counting.GIB)
        large = counting.ours(path)
        assert large.totals == counting.wc(path)
    finally:
        path.unlink()
    assert large.totals[2] == counting.GIB
    assert large.peak_kib - empty.peak_kib < 4096


def count(*args, **options):
    command = [lab.program(variant="sanitize"), "count", *args]
    return subprocess.run(command, capture_output=True, text=True, timeout=30, **options)


def test_it_counts_a_pipe():
    assert count("-", input="µ\n" * 100_000, encoding="utf-8").stdout == "100000 200000 300000\n"


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (os.curdir, "directory")])
def test_what_cannot_be_read_is_named_with_its_cause(tmp_path, name, cause):
    done = count(name, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"ringside-lab: {name}: ")
    assert cause in done.stderr
