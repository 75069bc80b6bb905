"""Each exercise, through `ringside check EXERCISE FILE`. `npm run bench` repeats them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.exercises import EXERCISES, source_of, verdict, wrong_fixes
from own_commands import ringside

SHORT_SEND = EXERCISES.find("short-send")


@pytest.mark.parametrize("exercise", EXERCISES.by_id.values(), ids=EXERCISES.by_id)
def test_the_starter_has_its_fault_the_solution_passes_and_wrong_fixes_fail(exercise):
    wrong = wrong_fixes(exercise)
    assert len(wrong) == (2 if exercise.starter_fault else 0)
    # A silence is one of the faults, so only a server that should pass is given long.
    patience_s = 4 if exercise.starter_fault else 30
    with ThreadPoolExecutor(2) as pool:
        starter = pool.submit(verdict, exercise, source_of(exercise, "starter"), patience_s)
        solution = pool.submit(verdict, exercise, source_of(exercise, "solution"), 30)
        others = {idea: pool.submit(verdict, exercise, text) for idea, text in wrong.items()}
    assert solution.result()["passed"], solution.result()
    assert starter.result()["error"] is None
    assert (starter.result()["fault"] or {}).get("id") == exercise.starter_fault, starter.result()
    for idea, found in others.items():
        assert found.result()["fault"], (idea, found.result())


def test_an_error_is_given_at_its_line_in_a_file_as_windows_saves_it(tmp_path):
    text = (
        source_of(SHORT_SEND, "solution").replace("\n", "\r\n") + "int x = nothing; // \x1b[2J\r\n"
    )
    (tmp_path / "my answer.cpp").write_bytes(text.encode("utf-8-sig"))
    done = ringside(tmp_path, "check", "short-send", "my answer.cpp")
    line = text.count("\n")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"my answer.cpp:{line}:9: error: 'nothing' was not declared" in done.stderr
    assert done.stderr.endswith(f"It does not compile: see line {line}.\n")
    assert "\x1b" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["short", "empty.cpp"], 'no exercise "short". They are first-request,'),
        (["short-send", "missing.cpp"], "No such file"),
        (["short-send", "empty.cpp"], "The source is empty."),
        (["short-send", "wide.cpp"], "UTF-16"),
        (["short-send", "/dev/zero"], "larger than 64 KiB"),
        (["short-send"], "EXERCISE FILE"),
        (["short-send", "empty.cpp", "--exec", "true {port}"], "EXERCISE FILE"),
    ],
)
def test_a_mistaken_command_is_told_why(tmp_path, arguments, said):
    (tmp_path / "empty.cpp").write_text("\n")
    (tmp_path / "wide.cpp").write_text("int main() {}", encoding="utf-16")
    done = ringside(tmp_path, "check", *arguments)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
