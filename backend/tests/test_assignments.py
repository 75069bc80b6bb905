"""Doing an assignment, marking it, and the marks' way back to the gradebook."""

import json
import re
import signal
from datetime import timedelta

import pytest

from rig.backend import Backend
from rig.coursework import ROSTERS, Student, Teacher, course, table
from rig.in_process import InProcessBackend
from rig.people import CODE, Person, refusal
from rig.stored import bytes_of, open_store
from rig.waiting import until
from ringside.runs import now
from ringside.storage.coursework import Coursework
from ringside.storage.retention import delete_idle_students, delete_oldest_run

PRIVATE = "words-of-my-own"


@pytest.fixture
def taught(scripted, tmp_path):
    def with_course(text=None):
        (tmp_path / "course.toml").write_text(text or course())
        return scripted.with_settings(config=tmp_path / "course.toml", class_code=CODE)

    return with_course


@pytest.fixture
def teacher(taught):
    with InProcessBackend(taught()) as backend:
        yield Teacher(backend)


def states(student):
    return [task["standing"]["state"] for task in student.assignment()["tasks"]]


def test_from_nothing_done_to_a_mark_in_the_gradebooks_own_columns(teacher):
    student, _ = teacher.enrol()
    assert refusal(student.hand_in()) == (422, "nothing_done")
    student.finish(act="fail")
    student.finish(samples=4)
    assert states(student) == ["none", "none", "none"]
    run_id = student.finish()
    student.post("/class/predictions", question="who-wins", choice=1).raise_for_status()
    student.draft(PRIVATE, runs=[run_id]).raise_for_status()
    assert states(student) == ["marked", "marked", "draft"]
    assert teacher.submission(student)["work"] is None
    receipt = student.hand_in(1).json()
    assert student.hand_in(1).json() == receipt
    assert (receipt["tasks"], receipt["late"]) == (["run", "guess", "why"], False)
    assert teacher.submission(student)["work"]["runs"] == [run_id]
    assert "1 answer(s) are not marked" in teacher.get("/class/grades").json()["warnings"][0]
    assert refusal(teacher.mark(student, 4.5)) == (422, "out_of_range")
    teacher.mark(student, 3.25, comment="Good.").raise_for_status()
    assert (student.task()["comment"], student.assignment()["total"]) == ("Good.", 4.75)
    assert [x["came"] for x in teacher.get("/class/grid").json()["students"]] == [True, False]
    assert teacher.grades() == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 1"],
        ["Points Possible", "", "", "", "", "5.5"],
        ["One, Student", "101", "000417", "s1", "CS 350 A", "4.75"],
        ["Zoë, Student", "102", "000418", "s2", "CS 350 A, CS 350 B", ""],
    ]
    teacher.mark(student, 0, "run").raise_for_status()
    assert student.assignment()["total"] == 3.75
    teacher.mark(student, None, "run").raise_for_status()
    assert student.assignment()["total"] == 4.75


def test_those_who_share_a_run_each_get_its_points_unless_they_left_it(teacher):
    staying, leaving = teacher.enrol()
    teacher.pause()
    run, _ = leaving.submit(), staying.submit()
    leaving.cancel(run)
    teacher.pause(False)
    teacher.backend.wait_for(run, "end")
    assert (states(staying)[0], states(leaving)[0]) == ("marked", "none")


def test_neither_two_tabs_nor_two_markers_overwrite_each_other(teacher):
    student, _ = teacher.enrol()
    assert student.draft("First tab.").json() == student.draft("First tab.").json()
    assert refusal(student.draft("Second tab.")) == (409, "changed_elsewhere")
    assert refusal(student.hand_in(0)) == (409, "changed_elsewhere")
    student.hand_in(1).raise_for_status()
    seen = teacher.submission(student)["seen"]
    teacher.mark(student, 1).raise_for_status()
    assert refusal(teacher.mark(student, 2, seen=seen)) == (409, "changed_elsewhere")
    student.answer("Thought again.")
    again = teacher.submission(student)
    assert again["standing"] == {"state": "to_mark", "late": False, "points": 1}
    assert [each["text"] for each in again["earlier"]] == ["First tab."]


def test_late_work_is_kept_and_flagged_and_no_work_is_a_zero(taught):
    with InProcessBackend(taught(course(due_in_days=-1))) as backend:
        teacher = Teacher(backend)
        student, other = teacher.enrol("moodle")
        other.draft("Never handed in.").raise_for_status()
        assert student.answer("Sorry.")["late"]
        assert teacher.mark(student, 4).json()["standing"]["late"]
        drafts, late = teacher.get("/class/grades").json()["warnings"]
        assert (drafts[:10], late[:9]) == ("1 draft(s)", "1 task(s)")
        assert teacher.grades()[1:] == [
            ["Student", "One", "000417", "", "Computing", "s1@example.edu", "4"],
            ["Student", "Zoë", "", "", "", "s2@example.edu", "0"],
        ]


def test_until_it_opens_an_assignment_shows_and_takes_nothing(taught):
    with InProcessBackend(taught(course(opens_in_days=0.5))) as backend:
        student, _ = Teacher(backend).enrol()
        assert not re.search("Read the chapter|Why|Who wins", student.get("/me/course").text)
        assert refusal(student.draft("Early.")) == (409, "not_open")
        assert refusal(student.hand_in()) == (409, "not_open")


def test_no_route_shows_a_student_anothers_work_or_lets_them_change_it(teacher):
    author, other = teacher.enrol()
    run_id = author.finish()
    receipt = author.answer(PRIVATE, [run_id])["receipt"]
    teacher.mark(author, 3, comment=f"{PRIVATE}, remarked on").raise_for_status()
    before = author.get("/me/course").json()
    assert "for-markers-only" not in str(before)
    assert before["assignments"][0]["tasks"][1]["poll"]["answer"] is None
    assert refusal(other.draft("Theirs.", runs=[run_id])) == (422, "not_your_run")

    query = f"assignment=one&task=why&student={author.id}"
    paths = teacher.get("/openapi.json").json()["paths"]
    assert len(paths) > 40
    for caller in (other, Person(teacher.backend)):
        for template, methods in paths.items():
            path = template.removeprefix("/api/v1")
            path = path.format(id="one" if "assignments" in path else run_id)
            if "get" in methods:
                response = caller.get(f"{path}?{query}")
                secrets = f"{PRIVATE}|{receipt}|{author.token}|One, Student|for-markers"
                assert not re.search(secrets, response.text), path
    forged = {"task": "why", "text": "Mine now.", "version": 1, "student": author.id}
    assert other.post("/me/assignments/one/draft", **forged).is_client_error
    assert teacher.mark(other, 4, by=other).status_code == 403
    other.answer("My own.")
    assert author.get("/me/course").json() == before


def test_names_and_answers_stay_text_in_both_files(teacher, tmp_path):
    (student,) = teacher.enrol(b'Name,Login\n"=cmd|x, ""y""",@s1')
    student.answer('=1+1\n"two", lines')
    teacher.mark(student, 1, comment="-1 for units").raise_for_status()
    export = teacher.backend.instance.ringside
    grades, answers, gradebook = (tmp_path / f"{x}.csv" for x in ("grades", "answers", "book"))
    for _ in range(2):
        assert export("grades", "export", str(grades)).returncode == 0
    assert table(grades.read_text())[1] == ['\'=cmd|x, "y"', "'@s1", "1"]
    assert export("grades", "export", str(answers), "--answers").returncode == 0
    assert table(answers.read_text())[1][7::2] == ['\'=1+1\n"two", lines', "'-1 for units"]
    for original in ((ROSTERS / "list.csv").read_bytes(), b"\nMy notes."):
        gradebook.write_bytes(original)
        assert "other columns" in export("grades", "export", str(gradebook)).stderr
        assert gradebook.read_bytes() == original


def test_a_change_of_mind_keeps_the_time_of_the_first_vote(teacher):
    student, _ = teacher.enrol()
    work = []
    for choice in (0, 1):
        student.post("/class/predictions", question="who-wins", choice=choice).raise_for_status()
        work.append(student.task("guess")["work"])
    assert work[1] == work[0] | {"choice": 1}


@pytest.mark.parametrize("passed", [True, False])
def test_a_check_that_passed_counts_though_its_race_was_ended(teacher, passed):
    student, _ = teacher.enrol()
    run_id = student.finish(act="fail")
    with open_store(teacher.backend.instance) as store:
        with store.transaction():
            query = "UPDATE runs SET document = json_set(document, '$.check', json(?))"
            store.db.execute(query, [json.dumps({"passed": passed, "cases": []})])
        evidence = Coursework(store).record_of(student.id).evidence
    assert [each.runs for each in evidence.values()] == [[run_id]] * passed


def test_retention_keeps_cited_runs_the_points_and_the_roster(teacher):
    student, _ = teacher.enrol()
    runs = [student.finish(), student.finish(samples=4), student.finish(samples=5)]
    student.post("/class/predictions", question="who-wins", choice=0).raise_for_status()
    student.answer("Because.", [runs[1]])
    with open_store(teacher.backend.instance) as store:
        while delete_oldest_run(store, tomorrow := now() + timedelta(days=1)):
            pass
        assert delete_idle_students(store, tomorrow) == 0
    assert [student.get(f"/runs/{each}").status_code for each in runs] == [200, 200, 404]
    assert student.assignment()["total"] == 1.5


def test_a_receipt_outlasts_a_kill_and_backup_and_forget_cover_it_all(taught, tmp_path):
    instance, copy = taught(), str(tmp_path / "copy.sqlite")
    with Backend(instance) as backend:
        teacher = Teacher(backend)
        student, _ = teacher.enrol()
        teacher.post("/class/assistants", name="Assistant One").raise_for_status()
        receipt = student.answer(PRIVATE, [student.finish()])["receipt"]
        teacher.mark(student, 3, comment="my-comment").raise_for_status()
        before = student.get("/me/course").json()
        backend.stop(signal.SIGKILL)
    assert instance.ringside("backup", copy).returncode == 0
    theirs = [PRIVATE, receipt, student.token, "my-comment", "One, Student", "000417"]

    def left(words):
        return [word for word in words if word.encode() in bytes_of(instance)]

    assert left(theirs) == theirs
    assert instance.ringside("forget", "--student", "S1", "--yes").returncode == 0
    assert left([*theirs, "000418"]) == ["000418"]
    assert instance.ringside("restore", copy).returncode == 0
    with Backend(instance) as backend:
        assert Student(backend, student.token).get("/me/course").json() == before
    term_end = f"{now() + timedelta(days=2):%Y-%m-%d}"
    assert instance.ringside("forget", "--before", term_end, "--yes").returncode == 0
    assert left([*theirs, "000418", "Assistant One"]) == []


def test_the_file_reloads_and_one_with_mistakes_leaves_the_last_in_force(taught, monkeypatch):
    monkeypatch.setattr("ringside.classroom.course_file.LOOK_EVERY_S", 0.02)
    with InProcessBackend(taught()) as backend:
        teacher = Teacher(backend)
        student, _ = teacher.enrol()
        student.answer("Kept.")
        taught(course().replace("points = 4", "pionts = 4").replace('"trial"', '"trail"'))
        assert len(until(lambda: teacher.get("/class/course").json()["mistakes"], "them")) == 2
        assert student.assignment()["points"] == 5.5

        more = "[course.bounds.trial]\nsamples = { default = 7, max = 9 }\n"
        taught("max_queued = 5\n" + course().replace("Systems", "Renamed") + more)
        until(lambda: student.get("/class").json()["title"] == "Renamed", "the reload")
        state = teacher.get("/class/course").json()
        assert state["mistakes"] == []
        assert "max_queued changed" in state["warnings"][0]
        assert student.task()["work"]["text"] == "Kept."
        assert refusal(student.ask(samples=10))[0] == 422
        assert backend.get({"id": student.finish()})["params"]["samples"] == 7
        assert states(student)[0] == "marked"
