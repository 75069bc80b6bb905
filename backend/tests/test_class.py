"""A class with a code, all at one address, on a backend with one slot."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, refusal
from ringside.classroom.guesses import FREE_MISTAKES

COURSE = """
[course]
title = "Systems 2"
bounds.trial.samples = { max = 100 }
quotas.student_runs_per_hour = 3
"""


@pytest.fixture(scope="module")
def backend(scripted_instance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    (folder / "course.toml").write_text(COURSE)
    instance = scripted_instance.with_settings(
        data_dir=folder / "data", config=folder / "course.toml", class_code=CODE, max_queued=4
    )
    with InProcessBackend(instance) as running:
        yield running


@pytest.fixture(autouse=True)
def instructor(backend):
    """Each test starts with no students, and an empty queue that is paused."""
    instructor = Instructor(backend)
    instructor.pause()
    yield instructor
    instructor.clear()


def test_only_those_who_joined_start_runs_and_anyone_reads(backend):
    for stranger in (Person(backend), Person(backend, "made-up")):
        assert refusal(stranger.ask()) == (401, "join_first")
        state = {"mode": "code", "title": "Systems 2", "paused": True, "you": None}
        assert stranger.get("/class").json() == state | {"description": "", "public_url": None}
    student = join(backend, "  Student \t One ")
    assert student.get("/class").json()["you"] == {"role": "student", "name": "Student One"}
    assert backend.get(student.submit())["status"] == "queued"


@pytest.mark.parametrize(
    "code", ["ring2027autumn", " RING 2027\u00a0Autumn\n", "\uff32ing 2027 autumn"]
)
def test_the_code_is_taken_as_a_phone_types_it(backend, code):
    assert Person(backend).post("/class/join", code=code, name="Student").status_code == 200


@pytest.mark.parametrize("name", ["", " \n", "\u200d", "x" * 81, "a\0b", "a\u202eb", "a\x1b[2Jb"])
def test_a_name_must_be_visible_and_short(backend, name):
    assert refusal(Person(backend).post("/class/join", code=CODE, name=name)) == (422, "bad_name")


def test_one_run_each_and_quotas_follow_the_student_not_the_address_or_the_name(
    backend, instructor
):
    first, namesake = join(backend), join(backend)
    for _ in range(3):
        own = first.submit(fresh=True)
        # Other parameters are no way round it.
        for second in (first.ask(fresh=True), first.ask(samples=9)):
            assert refusal(second) == (429, "one_at_a_time")
            assert int(second.headers["Retry-After"]) >= 1
            assert second.json()["error"]["run_id"] == own["id"]
            assert own["title"] in second.json()["error"]["message"]
        instructor.post(f"/class/runs/{own['id']}/prioritise")
        backend.wait_for(own, "end")
    spent = first.ask()
    assert refusal(spent) == (429, "quota")
    assert 3000 < int(spent.headers["Retry-After"]) <= 3600
    theirs = namesake.submit()
    assert first.submit()["id"] == theirs["id"]


def test_a_shared_run_says_so_goes_first_and_outlives_a_cancel(backend, instructor):
    alone, first, second = (join(backend, f"Student {n}") for n in range(3))
    own, shared = alone.submit(fresh=True), first.submit()
    assert not first.submit()["shared"], "a second tab is not a second person"
    assert instructor.line() == [own["id"], shared["id"]]
    theirs = second.submit()
    assert instructor.line() == [shared["id"], own["id"]]
    assert instructor.queue()[0]["names"] == ["Student 1", "Student 2"]
    # Being in a shared run does not use up one's own.
    backend.cancel(first.submit(fresh=True))
    assert backend.cancel(shared)["status"] == "queued"
    # It goes ahead only for as long as it is shared.
    assert instructor.line() == [own["id"], shared["id"]]
    first.submit()

    instructor.pause(False)
    events = backend.events(theirs)
    places = [(e.json()["position"], e.json()["paused"]) for e in events if e.event == "queued"]
    assert places == [(2, True), (1, True)] * 2
    assert [event.event for event in events].count("shared") == 1
    assert events[-1].json()["status"] == "succeeded"
    assert backend.get(shared)["ended_at"] <= backend.wait_for(own, "end")["started_at"]


def test_a_queue_full_of_private_runs_still_takes_a_preset_and_the_demo(backend, instructor):
    for _ in range(4):
        join(backend).submit(fresh=True)
    late = join(backend)
    for response in (late.ask(fresh=True), late.ask(samples=9)):
        assert refusal(response) == (429, "queue_full")
        assert int(response.headers["Retry-After"]) >= 1
    preset, demo = late.submit(), instructor.submit(samples=9, priority=True)
    assert backend.wait_for(demo, "end")["status"] == "succeeded"
    assert instructor.line()[4:] == [preset["id"]]


def test_the_instructor_moves_a_run_up_and_cancels_it_for_everyone(backend, instructor):
    join(backend).submit(fresh=True)
    run = join(backend).submit(act="hold")
    join(backend).submit(act="hold")
    instructor.post(f"/class/runs/{run['id']}/prioritise").raise_for_status()
    assert backend.wait_for(run, "sample")["status"] == "running"
    assert [(r["status"], r["callers"]) for r in instructor.queue()] == [
        ("running", 2),
        ("queued", 1),
    ]
    assert instructor.post(f"/runs/{run['id']}/cancel").json()["status"] == "cancelled"
    assert backend.runner.running == set()


def test_a_move_reaches_the_front_keeps_to_the_pause_yields_to_the_demo_and_can_be_undone(
    backend, instructor
):
    first, second, third = (join(backend).submit(fresh=True)["id"] for _ in range(3))

    def move(run_id, front=True):
        instructor.post(f"/class/runs/{run_id}/move", front=front).raise_for_status()
        return instructor.line()

    assert move(second) == [second, first, third]
    assert move(third) == [third, second, first]
    assert move(second) == [second, third, first]
    assert {run["status"] for run in instructor.queue()} == {"queued"}
    demos = [instructor.submit(act="hold", fresh=True, priority=True)["id"] for _ in range(2)]
    assert move(second, front=False) == [*demos, third, first, second]


def test_a_student_is_told_who_ended_their_run(backend, instructor):
    own, ended, removed, shared = (join(backend).submit(samples=n) for n in (1, 2, 3, 4))
    staying = join(backend, "Student Staying")
    staying.submit(samples=4)
    backend.cancel(own)
    instructor.cancel(ended)
    ids = [student["id"] for student in instructor.get("/class/students").json()["students"]]
    assert instructor.post("/class/students/remove", ids=ids[2:4]).json() == {"removed": 2}
    runs = [backend.get(run) for run in (own, ended, removed, shared)]
    assert [run["cancelled_by"] for run in runs] == ["reader", "instructor", "removal", None]
    assert (instructor.line(), runs[3]["alone"]) == ([shared["id"]], True)


def test_a_vote_is_final_once_its_answer_was_seen_until_it_is_cleared(backend, instructor):
    student, watching, absent = join(backend), join(backend), join(backend)

    def vote(who, choice):
        return who.post("/class/predictions", question="q", choice=choice)

    def state():
        return student.get("/me/predictions").json()["questions"]

    vote(student, 1)
    assert state() == {"q": {"choice": 1, "seen": False}}
    student.post("/me/predictions/seen", question="q").raise_for_status()
    assert refusal(vote(student, 0)) == (409, "answer_seen")
    assert vote(student, 1).status_code == 204, "a repeat, as after a lost answer"
    assert state() == {"q": {"choice": 1, "seen": True}}

    vote(watching, 1)
    instructor.post("/class/predictions/reveal", question="q").raise_for_status()
    assert [vote(who, 0).status_code for who in (watching, absent)] == [409, 204]
    instructor.post("/class/predictions/reset", question="q").raise_for_status()
    assert state() == {}
    assert vote(student, 0).status_code == 204
    assert refusal(Person(backend).get("/me/predictions")) == (401, "join_first")


def test_the_courses_bounds_hold_for_students_and_not_for_the_instructor(backend, instructor):
    assert refusal(join(backend).ask(samples=101)) == (422, "out_of_range")
    instructor.pause(False)
    done = backend.instance.ringside("run", "trial", "--set", "samples=101", "--json")
    assert json.loads(done.stdout)["status"] == "succeeded"


def test_a_token_or_a_link_cancels_nothing_reads_no_name_and_opens_no_instructors_route(
    backend, instructor
):
    run = join(backend, "Private Name").submit()
    other = join(backend)
    theirs = other.submit(fresh=True)
    open_to_students = ("/class", "/class/join", "POST /class/predictions")
    guarded = [
        (method.upper(), path.replace("{id}", run["id"]))
        for full, methods in backend.api.get("/openapi.json").json()["paths"].items()
        for method in methods
        if (path := full.removeprefix("/api/v1")).startswith("/class")
        and not {path, f"{method.upper()} {path}"} & set(open_to_students)
    ]
    assert len(guarded) == 23
    secrets = (None, run["id"], theirs["cancel_token"], instructor.token[:-1])
    for person, status in [(other, 403), *((Person(backend, token), 401) for token in secrets)]:
        for method, path in guarded:
            response = backend.api.request(method, path, json={}, headers=person.headers)
            assert refusal(response) == (status, "instructor_only"), path
        assert refusal(person.ask(priority=True)) == (status, "instructor_only")
        cancel = f"/runs/{run['id']}/cancel"
        assert person.post(cancel).is_client_error
        for token in (other.token, run["id"], theirs["cancel_token"]):
            assert refusal(person.post(cancel, cancel_token=token)) == (403, "wrong_token")
        for path in (f"/runs/{run['id']}", f"/runs/{run['id']}/poll", "/class", "/labs"):
            assert "Private" not in person.get(path).raise_for_status().text
    assert backend.get(run)["status"] == "queued"


def test_no_token_or_code_is_stored_or_logged(backend, instructor):
    student = join(backend, "Private Name")
    student.submit()
    folder = backend.instance.installation.data_dir
    stored = b"".join(path.read_bytes() for path in folder.glob("ringside.sqlite*"))
    assert b"Private Name" in stored
    for secret in (student.token, instructor.token, CODE):
        assert secret.encode() not in stored
        assert secret not in backend.output
    assert {path.stat().st_mode & 0o077 for path in folder.glob("[ri]*")} == {0}


def test_a_new_secret_replaces_the_old_at_once(backend, instructor):
    link = backend.instance.ringside("instructor", "--new").stdout.strip()
    assert refusal(instructor.get("/class/queue")) == (401, "instructor_only")
    instructor.__init__(backend)
    assert link == f"{backend.url}class/#secret={instructor.token}"


def test_predictions_count_each_student_once(backend, instructor):
    first, second = join(backend), join(backend)
    for student, choice in ((first, 0), (first, 2), (second, 2), (join(backend), 0)):
        assert student.post("/class/predictions", question="q-1", choice=choice).status_code == 204
    assert instructor.get("/class/predictions").json() == {"questions": {"q-1": [1, 0, 2]}}
    for wrong in ({"question": "<b>", "choice": 0}, {"question": "q-1", "choice": 16}):
        assert refusal(first.post("/class/predictions", **wrong)) == (422, "out_of_range")
    assert Person(backend).post("/class/predictions", question="q-1", choice=0).status_code == 401
    instructor.post("/class/predictions/reset", question="q-1").raise_for_status()
    assert instructor.get("/class/predictions").json() == {"questions": {}}


def test_the_export_has_a_line_for_each_student_and_run_and_names_stay_text(backend, instructor):
    plain = ['Zoë "Z", 学生', "a;=1+1"]
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\uff1d1", "007", "true"]
    for student in [join(backend, name) for name in plain + risky]:
        run = student.submit(samples=7)
    backend.cancel(student.submit(samples=7))
    raw = instructor.get("/class/export.csv").content
    assert raw.startswith(b"\xef\xbb\xbf")
    rows = list(csv.DictReader(io.StringIO(raw.decode("utf-8-sig"))))
    assert [row["name"] for row in rows] == plain + [f"'{name}" for name in risky]
    assert {(r["lab"], r["params"], r["shared"], r["withdrew"], r["link"]) for r in rows} == {
        (
            "trial",
            "act=succeed samples=7 padding_bytes=0",
            "yes",
            withdrew,
            f"{backend.url}run/?id={run['id']}",
        )
        for withdrew in ("no", "yes")
    }
    assert [row["withdrew"] for row in rows].index("yes") == len(rows) - 1


def test_the_latest_result_is_the_last_success_with_the_same_parameters(backend, instructor):
    latest = "/labs/trial/latest?samples=42"
    assert backend.api.get(latest).json() == {"run": None, "age_s": None}
    runs = [backend.wait_for(instructor.submit(samples=42, priority=True), "end") for _ in range(2)]
    backend.cancel(join(backend).submit(samples=42))
    answer = backend.api.get(f"{latest}&act=succeed").json()
    assert answer["run"] == runs[1]
    assert answer["age_s"] >= 0
    assert refusal(backend.api.get(f"{latest}x")) == (422, "wrong_type")


def test_polling_gives_the_events_that_the_stream_gives(backend, instructor):
    run = instructor.submit(samples=600, priority=True)
    streamed = [{"id": int(e.id), "event": e.event, "data": e.json()} for e in backend.events(run)]
    polled = []
    while more := backend.api.get(f"/runs/{run['id']}/poll?after={len(polled)}").json()["events"]:
        polled += more
    assert polled == streamed
    assert refusal(backend.api.get(f"/runs/{run['id']}/poll?after=9999")) == (400, "unknown_event")


def test_guessing_is_throttled_and_the_class_still_gets_in(backend):
    """Last, since the address stays throttled for a while."""
    early, guesser = join(backend), Person(backend)
    answers = []
    while len(answers) < 10 * FREE_MISTAKES and (429, "too_many_guesses") not in answers:
        answers.append(refusal(guesser.post("/class/join", code="wrong", name="Student")))
    assert set(answers[:FREE_MISTAKES]) == {(403, "wrong_code")}
    assert answers[-1] == (429, "too_many_guesses")
    with ThreadPoolExecutor(10) as pool:
        codes = [CODE, "wrong"] * 10
        joins = pool.map(lambda code: guesser.post("/class/join", code=code, name="Student"), codes)
        assert [response.is_success for response in joins] == [True, False] * 10
    assert early.submit()["status"] == "queued"
