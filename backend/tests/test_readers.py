"""A run belongs to a person, whichever of their tabs asked for it."""

import json

import pytest

from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, reader, refusal


@pytest.fixture(params=["reader", "student"])
def people(request, scripted):
    """Makes people of one kind, on a paused backend."""
    in_class = request.param == "student"
    with InProcessBackend(scripted.with_settings(class_code=CODE if in_class else None)) as backend:
        Instructor(backend).pause()
        yield lambda: (join if in_class else reader)(backend)


def test_one_cancel_withdraws_every_tab_with_a_token_or_without(people):
    person = people()
    for cancel in (person.backend.cancel, person.cancel):
        tabs = [person.submit() for _ in range(3)]
        assert ({tab["id"] for tab in tabs}, tabs[-1]["shared"]) == ({tabs[0]["id"]}, False)
        answer = cancel(tabs[1])
        assert (answer["status"], answer["ending"]) == ("cancelled", True)


def test_the_last_person_on_a_shared_run_is_told_and_can_end_it(people):
    leaving, staying, stranger = people(), people(), people()
    run, backend = leaving.submit(), leaving.backend
    staying.submit()
    assert refusal(stranger.post(f"/runs/{run['id']}/cancel")) == (403, "instructor_only")
    answer = leaving.cancel(run)
    assert (answer["status"], answer["ending"], answer["alone"]) == ("queued", False, True)
    assert [[each["withdrawn"] for each in who.runs()] for who in (leaving, staying)] == [
        [True],
        [False],
    ]
    assert not leaving.submit()["alone"]
    leaving.cancel(run)
    assert staying.cancel(run)["ending"]
    told = [event.json()["alone"] for event in backend.events(run) if event.event == "alone"]
    assert told == [True, False, True]


def test_each_person_lists_their_own_runs_newest_first_in_pages(people):
    person, other = people(), people()
    backend = person.backend
    Instructor(backend).pause(False)
    own = [backend.wait_for(person.submit(samples=n), "end") for n in range(1, 6)]
    theirs = other.submit()
    first = person.get("/runs?limit=3").json()
    backend.wait_for(person.submit(samples=9), "end")
    second = person.get(f"/runs?limit=3&before={first['next']}").json()
    listed = first["runs"] + second["runs"]
    assert ([run["id"] for run in listed], second["next"]) == ([r["id"] for r in own[::-1]], None)
    assert listed[0]["headline"] == own[-1]["headline"] != None  # noqa: E711
    assert [run["id"] for run in other.runs()] == [theirs["id"]]
    assert Person(backend).runs() == Person(backend, "made-up").runs() == []
    for query in ("limit=0", "limit=101", "limit=x", "before=-1", "before=" + "9" * 30):
        assert refusal(person.get(f"/runs?{query}")) == (422, "out_of_range")


def test_a_key_must_be_hard_to_guess_and_is_never_stored(backend):
    weak = Person(backend, headers={"Ringside-Reader": "me"})
    assert refusal(weak.ask()) == refusal(weak.get("/runs")) == (400, "bad_reader_key")
    browser = reader(backend)
    backend.wait_for(browser.submit(), "end")
    stored = b"".join(x.read_bytes() for x in backend.instance.installation.data_dir.iterdir())
    assert browser.headers["Ringside-Reader"].encode() not in stored


def test_the_terminal_lists_the_owners_runs_and_not_the_publics(scripted):
    assert "No runs" in scripted.ringside("runs").stderr
    own = json.loads(scripted.ringside("run", "trial", "--json").stdout)
    with InProcessBackend(scripted) as backend:
        in_browser = backend.wait_for(reader(backend).submit(act="fail"), "end")
        backend.wait_for(reader(backend, "192.0.2.1").submit(), "end")
        page = json.loads(scripted.ringside("runs", "--json").stdout)
        assert page == Instructor(backend).get("/runs").json()
    assert [run["id"] for run in page["runs"]] == [in_browser["id"], own["id"]]
    newest = scripted.ringside("runs", "--limit", "1")
    assert "As asked." in newest.stdout
    older = scripted.ringside("runs", *newest.stderr.rstrip(".\n").split()[-2:]).stdout
    assert own["headline"] in older
    assert f"/run/?id={own['id']}" in older
    assert in_browser["id"] not in older
