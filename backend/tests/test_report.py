"""The terminal's report, for labs whose results are words."""

from rig.trial import TRIAL
from ringside.cli.report import print_report
from ringside.runs import Run

SENTENCE = "A seccomp profile refuses io_uring_setup: start the container with one that allows it."


def report(capsys, *keys: str) -> list[str]:
    columns = [{"key": key, "label": key.title(), "type": "text"} for key in keys]
    rows = [
        {"name": "default", "errno": "ENOSYS", "diagnosis": SENTENCE},
        {"name": "ours", "errno": None, "diagnosis": "It works."},
    ]
    print_report(Run.new(TRIAL, {}).model_copy(update={"columns": columns, "rows": rows}))
    return [line.rstrip() for line in capsys.readouterr().out.splitlines()]


def test_sentences_wrap_under_the_table_and_lose_no_word(capsys, monkeypatch):
    for name, value in {"COLUMNS": "50", "TTY_COMPATIBLE": "1", "TERM": "xterm"}.items():
        monkeypatch.setenv(name, value)
    lines = report(capsys, "name", "errno", "diagnosis")
    assert ["default", "ENOSYS"] in [line.split() for line in lines]
    assert max(map(len, lines)) <= 50
    assert f"default: {SENTENCE} ours: It works." in " ".join(" ".join(lines).split())


def test_there_is_no_table_of_names_alone_and_no_empty_section(capsys):
    assert report(capsys, "name", "diagnosis") == [
        TRIAL.title,
        "",
        "Diagnosis",
        f"  default: {SENTENCE}",
        "  ours: It works.",
    ]
