"""Who is in the class: importing, personal links, merging, a proxy's logins and assistants."""

import json

import pytest

from rig.coursework import ROSTERS, Student, Teacher, by_link, course, table
from rig.in_process import InProcessBackend
from rig.people import CODE, Person, join, refusal
from rig.stored import bytes_of

CANVAS = (ROSTERS / "canvas.csv").read_bytes()


@pytest.fixture
def taught(scripted, tmp_path):
    (tmp_path / "course.toml").write_text(course())
    return scripted.with_settings(config=tmp_path / "course.toml")


@pytest.fixture
def teacher(taught):
    with InProcessBackend(taught.with_settings(class_code=CODE)) as backend:
        yield Teacher(backend)


def name_of(person):
    return (person.get("/class").json()["you"] or {}).get("name")


def test_importing_again_updates_adds_nobody_twice_and_keeps_each_link(teacher):
    first, second = teacher.enrol()
    changed = CANVAS.replace(b"One, Student", b"Uno, Student").replace(b",s1,", b",uno,")
    changed = changed.replace(b"102,000418,s2", b"103,000419,s3")
    found = teacher.upload(changed).json()
    assert (found["added"], found["known"], found["absent"]) == (1, 1, 1)
    assert (name_of(first), name_of(second)) == ("Uno, Student", "Zoë, Student")
    assert teacher.upload(b"Name,Login\nStudent Uno,UNO").json()["added"] == 0
    assert teacher.grades()[2][:4] == ["Uno, Student", "101", "000417", "uno"]
    links = table(teacher.get("/class/links.csv").text)
    assert [by_link(teacher.backend, row[2]).token for row in links[1:3]] == [
        first.token,
        second.token,
    ]


@pytest.mark.parametrize("gradebook", ["canvas", "moodle"])
@pytest.mark.parametrize(
    "by_hand", [b"Name,Email address\nStudent Late,s3", b"First name,Last name,Login\nS,Late,s3"]
)
def test_a_name_added_by_hand_leaves_the_class_its_gradebook(teacher, gradebook, by_hand):
    teacher.enrol(gradebook)
    before = teacher.grades()
    assert teacher.upload(by_hand).json()["added"] == 1
    assert teacher.grades() == before
    assert "1 student(s) are left out" in teacher.get("/class/grades").json()["warnings"][0]


def test_a_file_that_fails_halfway_changes_nothing(teacher):
    teacher.enrol()
    crossed = CANVAS.replace(b",s1,", b",s2,").replace(b"102,000418,s2", b"104,000420,s4")
    assert "two different students" in teacher.upload(crossed).json()["error"]["message"]
    assert refusal(teacher.post("/class/roster", file="not base64!")) == (422, "wrong_type")
    assert teacher.names() == ["One, Student", "Zoë, Student"]


def test_the_command_imports_before_the_first_start_and_its_links_admit(taught, tmp_path):
    taught = taught.with_settings(roster_only="true")
    done = taught.ringside("roster", "import", str(ROSTERS / "moodle.csv"), "--json")
    assert "a Moodle gradebook: 2 new" in done.stderr
    missing = taught.ringside("roster", "import", str(tmp_path / "absent.csv"))
    assert (missing.returncode, "No such file" in missing.stderr) == (2, True)
    with InProcessBackend(taught) as backend:
        assert by_link(backend, json.loads(done.stdout)["students"][0]["link"]).finish()
        assert refusal(Person(backend).ask()) == (401, "sign_in_first")
        assert refusal(Person(backend).post("/class/join", code="", name="A"))[0] == 409


def test_a_link_makes_another_device_the_same_student_until_it_is_replaced(teacher):
    laptop = Student(teacher.backend, join(teacher.backend, "Student Joined").token)
    run_id = laptop.finish()
    phone = by_link(teacher.backend, laptop.post("/me/link").json()["link"])
    assert [run["id"] for run in phone.runs()] == [run_id]
    (student,) = teacher.get("/class/students").json()["students"]
    link = teacher.post("/class/students/link", student=student["id"], replace=True).json()["link"]
    assert (name_of(laptop), name_of(phone)) == (None, None)
    assert by_link(teacher.backend, link).task("run")["work"]["runs"] == [run_id]


@pytest.mark.parametrize("keeps_the_listed", [True, False])
def test_merging_loses_no_work_no_draft_and_no_device(teacher, keeps_the_listed):
    listed, other = teacher.enrol()
    joined = Student(teacher.backend, join(teacher.backend, "one").token)
    joined.id = teacher.get("/class/students").json()["students"][-1]["id"]
    receipt = joined.answer("From the laptop.", [joined.finish()])["receipt"]
    listed.draft("From the phone.").raise_for_status()
    teacher.mark(joined, 3).raise_for_status()
    assert "1 student(s) are left out" in teacher.get("/class/grades").json()["warnings"][0]
    merge = "/class/students/merge"
    assert refusal(teacher.post(merge, keep=listed.id, drop=other.id)) == (409, "cannot_merge")
    keep, drop = (listed, joined) if keeps_the_listed else (joined, listed)
    teacher.post(merge, keep=keep.id, drop=drop.id).raise_for_status()
    for device in (listed, joined):
        assert name_of(device) == "One, Student"
        assert device.assignment()["receipts"][0]["receipt"] == receipt
        assert all(word in device.task()["draft"]["text"] for word in ("laptop", "phone"))
    assert ["One, Student", "101", "000417", "s1", "CS 350 A", "4"] in teacher.grades()
    assert teacher.upload("canvas").json()["added"] == 0


@pytest.mark.parametrize(("only", "stranger_gets"), [("true", 403), ("false", 202)])
def test_a_proxys_login_matches_the_roster_which_can_be_the_limit(taught, only, stranger_gets):
    proxied = taught.with_settings(
        user_header="X-User", trusted_proxies="127.0.0.1", roster_only=only
    )
    with InProcessBackend(proxied) as backend:
        first, _ = Teacher(backend).enrol()
        Student(backend, headers={"X-User": "S1"}).answer("By the proxy.")
        assert Teacher(backend).submission(first)["work"]["text"] == "By the proxy."
        assert Person(backend, headers={"X-User": "s9"}).ask().status_code == stranger_gets


def test_an_assistant_marks_and_no_more_until_revoked(teacher):
    student, _ = teacher.enrol()
    student.answer("Because.")
    made = teacher.post("/class/assistants", name="Assistant Leaving").json()
    assistant = by_link(teacher.backend, made["link"])
    assert teacher.mark(student, 2, by=assistant).json()["mark"]["by"] == "Assistant Leaving"
    assert assistant.get("/class/grid").is_success
    for path in ("grades", "links.csv", "answers.csv", "students", "assistants", "queue", "course"):
        assert refusal(assistant.get(f"/class/{path}")) == (403, "instructor_only")
    assert assistant.post("/class/students/link", student=student.id).status_code == 403
    teacher.post("/class/assistants/revoke", id=made["id"]).raise_for_status()
    assert assistant.get("/class/grid").status_code == 401
    assert student.assignment()["total"] == 2
    assert b"Assistant Leaving" not in bytes_of(teacher.backend.instance)
