"""The configuration file: how it is read, and what each mistake in it says."""

import contextlib
import json
import os
import re
from ipaddress import ip_network
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ringside import checkout
from ringside.catalogue.loading import load_catalogue
from ringside.catalogue.params import check_params
from ringside.classroom.course_file import load_checked_settings, plan_of
from ringside.config.assignments import Assignment, Question, Task
from ringside.config.course import Bound, Course, OwnPreset, Quotas, Retention
from ringside.config.keys import ENVIRONMENT_ONLY
from ringside.config.settings import PREFIX, Settings
from ringside.errors import Refusal, StartError

CATALOGUE = load_catalogue(checkout.ROOT / "labs")
EXAMPLE = (checkout.ROOT / "deploy" / "course.example.toml").read_text()
CODE = "replace-this-code"
BOUNDS = "[course.bounds.three-servers]\n"
OWN = '[[course.own_presets]]\nlab = "three-servers"\nid = "mine"\ntitle = "Mine"\n'
HOMEWORK = '[[course.assignments]]\nid = "a"\ntitle = "A"\ndue = 2027-02-01T23:59:00Z\n'
TASK = HOMEWORK + '[[course.assignments.tasks]]\nid = "t"\npoints = 1\n'
WRITTEN = TASK + 'kind = "written"\ntext = "Why?"\n'
BERLIN = '[course]\ntimezone = "Europe/Berlin"\n'
POLL = '[[course.questions]]\nid = "p"\ntext = "Who?"\noptions = ["A", "B"]\n'

seeded = hypothesis_settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)


@pytest.fixture
def load(monkeypatch, tmp_path):
    """Saves a file, and gives the settings and the labs on offer as a start would find them."""
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        monkeypatch.delenv(name)
    path = tmp_path / "course.toml"
    monkeypatch.setenv("RINGSIDE_CONFIG", str(path))

    def save_and_load(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        settings = load_checked_settings()
        return settings, {lab.id: lab for lab in plan_of(CATALOGUE, settings).offers.course}

    return save_and_load


def test_the_example_chooses_labs_presets_bounds_quotas_and_retention(load):
    settings, labs = load(EXAMPLE)
    assert (settings.class_mode, settings.class_code) == ("code", CODE)
    assert CODE not in repr(settings)
    assert settings.course.quotas.student_runs_per_hour == 20
    assert settings.course.retention == Retention(days=180, max_database_mib=2048)
    assert list(labs) == ["three-servers", "uring-ladder", "accept-backlog", "tcp-tuning"]
    lab = labs["three-servers"]
    assert [preset.id for preset in lab.presets] == ["default", "one", "many", "large", "week-3"]
    assert lab.presets[-1].params == {"conns": 16, "depth": 8}
    assert check_params(lab, {"conns": 500, "duration_s": 5, "mode": "open"})["conns"] == 500
    for outside in ({"conns": 501}, {"duration_s": 6}, {"mode": "sweep"}):
        with pytest.raises(Refusal):
            check_params(lab, outside)
    assert CATALOGUE.find("three-servers").params["conns"].max == 2000


def test_the_examples_commented_settings_work_too(load):
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", re.sub(r"(?m)^class_code.*", "", EXAMPLE))
    settings, _ = load(text)
    assert (settings.class_mode, settings.base_path) == ("proxy", "/ringside")
    assert settings.trusted_proxies == (ip_network("127.0.0.1"),)


def test_with_no_course_and_no_class_the_labs_are_as_their_manifests_say(load):
    assert list(load("port = 1")[1].values()) == list(CATALOGUE)


@pytest.mark.parametrize(
    "way_in", ['class_code = "a"', 'user_header = "X-User"\ntrusted_proxies = ["::1"]']
)
def test_a_class_caps_every_duration_at_its_default_and_shortens_the_presets(load, way_in):
    _, labs = load(way_in)
    timed = [lab.params["duration_s"] for lab in labs.values() if "duration_s" in lab.params]
    assert len(timed) >= 4
    assert all(duration.max == duration.default for duration in timed)
    for lab in labs.values():
        for preset in lab.presets:
            check_params(lab, preset.params)
    assert labs["three-servers"].presets[-1].params == {"mode": "sweep", "duration_s": 3}


@pytest.mark.parametrize(("bound", "cap", "sweep"), [("max = 30", 30, 4), ("min = 2", 3, 3)])
def test_only_a_max_raises_the_cap(load, bound, cap, sweep):
    _, labs = load(f'class_code = "a"\n{BOUNDS}duration_s = {{ {bound} }}')
    assert labs["three-servers"].params["duration_s"].max == cap
    assert labs["three-servers"].presets[-1].params["duration_s"] == sweep


def test_a_variable_wins_over_the_file_and_is_blamed_for_its_own_mistake(load, monkeypatch):
    monkeypatch.setenv("RINGSIDE_PORT", "9001")
    monkeypatch.setenv("RINGSIDE_MAX_QUEUED", "")
    settings, _ = load('port = 9000\nmax_queued = 7\nallowed_hosts = ["A.example"]\nhost = ""')
    assert (settings.port, settings.max_queued, settings.host) == (9001, 7, "127.0.0.1")
    assert settings.allowed_hosts == ("a.example",)
    monkeypatch.setenv("RINGSIDE_PORT", "x")
    with pytest.raises(StartError, match=r'^RINGSIDE_PORT is "x"'):
        load("port = 9000")


def test_paths_in_the_file_are_relative_to_the_file(load, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path.parent)
    monkeypatch.setenv("RINGSIDE_CONFIG", f"{tmp_path.name}/course.toml")
    monkeypatch.setenv("HOME", "/nonexistent/home")
    settings, _ = load('data_dir = "data"\nengine_socket = "run/s"\nlabs_dir = "~/labs"')
    assert (settings.data_dir, settings.engine_socket) == (tmp_path / "data", tmp_path / "run/s")
    assert settings.labs_dir == Path("/nonexistent/home/labs")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("absent", "No such file"),
        ("", "not a file"),
        ("big", "256 KiB"),
        ("course.toml", "nothing"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_start(load, monkeypatch, tmp_path, name, words):
    (tmp_path / "big").write_text("#" * 300_000)
    monkeypatch.setenv("RINGSIDE_CONFIG", str(tmp_path / name))
    with pytest.raises(StartError, match=words):
        load("")


MISTAKES = [
    # Syntax.
    ("port = 1\nport = 2", 2, "Cannot overwrite a value"),
    ("[course]\n\n[course]", 3, "twice"),
    ("class_code = \u201csesame\u201d", 1, "curly quotes"),
    ('class_code = "sesame\u201d\nport = 1', 1, "curly quotes"),
    ('class_code = "sesame\nport = 1', 1, "column 21 (Illegal character '\\n')"),
    ("class_code = sesame", 1, '"straight quotes"'),
    ("class_code = 0777", 1, '"straight quotes"'),
    ("class_code: sesame", 1, "key = value"),
    ("port =\u00a08080", 1, "column 7 holds an invisible no-break space"),
    ("[course.retention]\ndays = 30 days", 2, "no unit"),
    ('data_dir = "C:\\data"', 1, "Unescaped"),
    ('[course]\nlabs = ["reuseport" "tcp-tuning"]', 2, "column 21 (Unclosed array)"),
    (BOUNDS + "conns = {\nmax = 500 }", 2, "column 10"),
    ("[course\n", 1, "Expected ']'"),
    ("{\\rtf1\\ansi port = 1}", 1, "rich text"),
    ('port = 1\n[course]\ntitle = "Syst\u00e8mes"'.encode("cp1252"), 3, "in UTF-8"),
    # Keys.
    ('clas_code = "sesame"', 1, 'Did you mean "class_code"?'),
    ('RINGSIDE_CLASS_CODE = "sesame"', 1, 'Did you mean "class_code"?'),
    ('[course.quotas]\n\nclass_code = "sesame"', 3, "Move it above the first [heading]"),
    ('[course.presets]\nclass_code = "sesame"', 2, "Move it above the first [heading]"),
    (BOUNDS + 'class_code = "sesame"', 2, "Move it above the first [heading]"),
    ('title = "Systems"', 1, "Move it under [course]"),
    ("[course]\ndays = 3", 2, "Move it under [course.retention]"),
    ("[quotas]\nmax_students = 3", 1, "[course.quotas]"),
    ("[course.quotas]\nzzz = 3", 2, "Choose from student_runs_per_hour, "),
    (BOUNDS + "conns = { maximum = 100 }", 2, 'Did you mean "max"?'),
    (OWN.replace("title", "titel") + "params = {}", 4, 'Did you mean "title"?'),
    ("\n" + OWN, 2, "params: it is missing"),
    *((f'{key} = "/x"', 1, f"variable {PREFIX}{key.upper()}") for key in sorted(ENVIRONMENT_ONLY)),
    # Values.
    ("class_code = 777", 1, 'class_code: it should be text, in "straight quotes"'),
    ('class_code = ""', 1, "not be blank"),
    ('class_code = "ses\\name"', 1, "one line"),
    ("port = true", 1, "a number"),
    ("\nport = 70000", 2, "65535"),
    ('data_dir = "a\\u0000"', 1, "data_dir: "),
    ('user_header = "X-User"', 1, "needs trusted_proxies"),
    ('user_header = ""', 1, "X-Remote-User"),
    ('class_code = "sesame"\nuser_header = "X-User"', 2, "remove one"),
    ('port = 1\ntrusted_proxies = [\n"::1",\n"proxy.example",\n]', 2, "no name or port"),
    ("trusted_proxies = [1]", 1, "list of texts"),
    ('public_url = "https://a.example/x"\nbase_path = "/y"', 2, "the path of public_url, /x"),
    ('otlp_endpoint = "ftp://me:sesame@a.example"', 1, "http or https"),
    ('[course.quotas]\nmax_students = "30"', 2, "whole number, with no quotes"),
    ("[course.retention]\ndays = 0", 2, "greater than or equal to 1"),
    ('[course]\nlabs = "reuseport"', 2, "should be a list"),
    ("[course]\nlabs = []", 2, "at least one"),
    (BOUNDS + "conns = 500", 2, "conns = { max = 500 }"),
    (OWN.replace("[[", "[").replace("]]", "]"), 1, "[[course.own_presets]]"),
    # Against the labs.
    ('[course]\nlabs = ["three_servers"]', 2, 'Did you mean "three-servers"?'),
    ('[course]\nlabs = ["reuseport", "reuseport"]', 2, "appears twice"),
    ("\n[course.bounds.zzz]", 2, "Choose from accept-backlog, "),
    ('[course.presets]\nthree-servers = ["larg"]', 2, 'Did you mean "large"?'),
    (BOUNDS + "conn = { max = 100 }", 2, 'Did you mean "conns"?'),
    (BOUNDS + "conns = { max = 2001 }", 2, "cannot widen. Choose a number from 64 to 2000"),
    (BOUNDS + "conns.max = 600\nconns.min = 0", 3, "cannot widen. Choose a number from 1 to 64"),
    (BOUNDS + "conns = { max = 63 }", 2, "leaves out the default, 64"),
    (BOUNDS + "conns = { max = 499 }", 2, 'leaves out the preset "many"'),
    (BOUNDS + 'conns = { choices = ["1"] }', 2, "min or max"),
    (BOUNDS + "mode = { max = 1 }", 2, 'choices = ["closed"]'),
    (BOUNDS + 'mode = { choices = ["open"] }', 2, 'Add "closed"'),
    (BOUNDS + 'mode = { choices = ["closed", "swep"] }', 2, 'Did you mean "sweep"?'),
    (OWN + "params = {}\n" + OWN + "params = {}", 8, 'already has a preset "mine"'),
    (OWN.replace("mine", "Week 3") + "params = {}", 3, "lower-case"),
    (OWN + "params = { cons = 1 }", 5, 'Did you mean "conns"?'),
    (OWN + "params = { conns = 2026-01-01 }", 5, "a whole number from 1 to 2000"),
    (OWN + "params = { conns = 2000, payload_bytes = 65536, depth = 16 }", 5, "of memory"),
    (f'class_code = "sesame"\n{OWN}params.duration_s = 9', 6, "[course.bounds.three-servers]"),
    (BOUNDS + "conns = { default = 5000 }", 2, "2000"),
    # Assignments and polls.
    (HOMEWORK, 1, "it has no tasks"),
    (WRITTEN.replace(":00Z", ":00"), 4, "has no zone"),
    (WRITTEN.replace("T23:59:00Z", ""), 4, "2027-"),
    (WRITTEN.replace("2027-02-01T23:59:00Z", '"2027-02-01 23:59"'), 4, "no quotes"),
    (BERLIN + WRITTEN.replace("02-01T23:59:00Z", "03-28T02:30:00"), 6, "clocks change"),
    (BERLIN.replace("Europe/", "") + WRITTEN.replace(":00Z", ":00"), 2, "America/Chicago"),
    (WRITTEN.replace("due", "opens = 2027-03-01T00:00:00Z\ndue"), 5, "later than opens"),
    (WRITTEN + WRITTEN.replace('"A"', '"B"'), 11, "an earlier one has this id"),
    (WRITTEN + 'lab = "reuseport"', 10, "has no lab"),
    (TASK + 'kind = "essay"', 8, "written"),
    (TASK + 'kind = "run"', 5, "needs it"),
    (TASK + 'kind = "run"\nlab = "three-servers"\npreset = "mny"', 10, 'Did you mean "many"?'),
    (TASK + 'kind = "code"\nexercise = "shortsend"', 9, 'Did you mean "short-send"?'),
    (TASK + f'kind = "prediction"\nquestion = "zzz"\n{POLL}', 9, 'no question "zzz"'),
    (POLL + 'answer = "C"', 5, "one of the options"),
]


@pytest.mark.parametrize(("content", "line", "fix"), MISTAKES)
def test_a_mistake_names_the_file_the_line_and_the_fix(load, tmp_path, content, line, fix):
    with pytest.raises(StartError) as raised:
        load(content)
    place, _, message = str(raised.value).partition(": ")
    assert place == f"{tmp_path / 'course.toml'}, line {line}"
    assert fix in message
    assert not re.search("sesame|777|\n", message)


def test_all_the_mistakes_come_at_once_in_order_and_none_that_follows_from_another(load):
    vote = TASK + 'kind = "prediction"\nquestion = "p"\n'
    text = f"prot = 1\n{BOUNDS}conn = {{ max = 9 }}\n{POLL.replace('text', 'txt')}{vote}"
    with pytest.raises(StartError) as raised:
        load(text + WRITTEN.replace('"a"', '"b"').replace('"A"', '"B"').replace(":00Z", ":00"))
    assert re.findall(r"(?m)^\S+, line (\d+)", str(raised.value)) == ["1", "3", "6", "20"]


def test_a_time_takes_the_courses_zone_with_its_summer_time(load):
    settings, _ = load(BERLIN + WRITTEN.replace("02-01T23:59:00Z", "06-01 23:59:00"))
    (assignment,) = plan_of(CATALOGUE, settings).course.assignments
    assert assignment.due.isoformat() == "2027-06-01T23:59:00+02:00"


def test_the_example_unit_loads_with_every_kind_of_task_and_notes_for_each_answer(load):
    settings, _ = load((checkout.ROOT / "deploy/unit/course.toml").read_text())
    assignments = plan_of(CATALOGUE, settings).course.assignments
    tasks = [task for each in assignments for task in each.tasks]
    assert [each.points for each in assignments] == [10, 10, 10]
    assert {task.kind for task in tasks} == {"run", "prediction", "written", "code"}
    assert all(task.notes for task in tasks if task.kind == "written")


@seeded
@given(
    title=st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=20),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    indent=st.sampled_from(["", "  ", "\t"]),
    trailing=st.sampled_from(["", " ", " # \u201cnote\u201d"]),
    ending=st.sampled_from(["", "\n", "\n\n  "]),
)
def test_files_as_people_save_them_load_alike(
    load, title, encoding, newline, indent, trailing, ending
):
    text = EXAMPLE.replace('"Systems programming"', json.dumps(title, ensure_ascii=False))
    plain = load(text)
    assert plain[0].course.title == title
    saved = newline.join(indent + line + trailing for line in text.splitlines()) + ending
    assert load(saved.encode(encoding)) == plain


@seeded
@given(
    at=st.integers(0, len(EXAMPLE)),
    dropped=st.integers(0, 12),
    typed=st.text("\"'[]{}=.,#\\\n\t\0 -_09az\u00a0\u201c\u00e9", max_size=3),
)
def test_any_slip_loads_or_names_its_lines_and_keeps_the_code_secret(load, at, dropped, typed):
    bare = re.sub(r"(?m)^#.*\n", "", EXAMPLE)
    at %= len(bare)
    message = None
    try:
        _, labs = load(bare[:at] + typed + bare[at + dropped :])
    except StartError as error:
        message = str(error)
    if message is None:
        for lab in labs.values():
            for preset in lab.presets:
                check_params(lab, preset.params)
    else:
        assert re.fullmatch(r"(\S+course\.toml, line \d+: .+[.?]\n?)+", message)
        assert CODE not in message


@seeded
@given(low=st.integers(-5, 80), high=st.integers(50, 2100), value=st.integers(-5, 2100))
def test_a_course_never_admits_what_the_lab_refuses(load, low, high, value):
    text = f"[course.presets]\nthree-servers = []\n{BOUNDS}conns = {{ min = {low}, max = {high} }}"
    admitted = False
    with contextlib.suppress(StartError):
        admitted = load(text)[1]["three-servers"].params["conns"].accepts(value)
    assert admitted == (1 <= low <= 64 <= high <= 2000 and low <= value <= high)


def test_the_manual_describes_every_setting_and_key_and_its_examples_load(load):
    settings, cluster, *pages = (
        (checkout.ROOT / "docs" / name).read_text()
        for name in ("settings.md", "kubernetes.md", "course-file.md", "assignments.md")
    )
    course = "".join(pages)
    for name in Settings.model_fields.keys() - {"course"}:
        page = cluster if name.startswith("kubernetes_") else settings
        assert f"`{PREFIX}{name.upper()}`" in page
    for table in (Course, Quotas, Retention, Bound, OwnPreset, Assignment, Task, Question):
        for key in table.model_fields:
            assert re.search(rf"`(\[+course\.)?{key}\b", course), key
    examples = re.findall(r"(?s)```toml\n(.*?)```", course)
    assert examples
    for example in examples:
        load(example)
