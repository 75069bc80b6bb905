"""Quotas on a public host: nobody gets round their own, or uses up another's."""

from contextlib import contextmanager
from ipaddress import IPv4Address
from unittest import mock

import pytest

from rig.backend import Backend
from rig.in_process import InProcessBackend
from rig.people import CODE, Instructor, Person, join, reader, refusal
from ringside import checkout
from ringside.classroom.quotas import HOUR_S, UNUSED_RUNS_PER_RUN, QuotaTracker, Use
from ringside.config.course import Quotas
from ringside.errors import Refusal
from ringside.storage.callers import Caller


@pytest.fixture
def public(scripted, tmp_path):
    @contextmanager
    def serve(course="", kind=InProcessBackend, **settings):
        (tmp_path / "public.toml").write_text(f'trusted_proxies = ["127.0.0.1"]\n{course}')
        with kind(scripted.with_settings(config=tmp_path / "public.toml", **settings)) as backend:
            Instructor(backend).pause()
            yield backend

    return serve


def visitors(backend, count):
    return [reader(backend, f"192.0.2.{n}") for n in range(count)]


@pytest.mark.parametrize(("in_class", "limit"), [(False, 3), (True, 1)])
def test_a_friend_who_joins_each_run_gets_nobody_past_the_limit(public, in_class, limit):
    with public(class_code=CODE if in_class else None) as backend:
        greedy, friend = (join(backend), join(backend)) if in_class else visitors(backend, 2)
        runs = []
        for samples in range(1, limit + 1):
            runs.append(greedy.submit(samples=samples))
            friend.submit(samples=samples)
        refused = greedy.ask(samples=99)
        assert refusal(refused) == (429, "one_at_a_time")
        assert refused.json()["error"]["run_id"] == runs[0]["id"]
        # Joining cost the friend nothing.
        friend.cancel(friend.submit(samples=50))

        # A run that its cause cannot end does not hold them up, but that works only once.
        greedy.cancel(runs[0])
        last = greedy.submit(samples=99)
        friend.submit(samples=99)
        greedy.cancel(last)
        assert refusal(greedy.ask(samples=98)) == (429, "one_at_a_time")


def test_a_new_key_brings_no_quota_no_place_ahead_and_no_neighbours_link(public):
    with public("[course.quotas]\nvisitor_live_runs = 1") as backend:
        first = reader(backend, "192.0.2.9").submit(samples=1)
        second = reader(backend, "192.0.2.1").submit()
        neighbour = reader(backend, "192.0.2.1")
        assert neighbour.submit()["shared"]
        assert Instructor(backend).line() == [first["id"], second["id"]]
        error = neighbour.ask(fresh=True).json()["error"]
        assert (error["code"], "run_id" in error) == ("one_at_a_time", False)
        assert refusal(neighbour.post("/class/join", code="", name="A")) == (409, "no_class_code")


def test_runs_that_never_had_a_slot_cost_nobody_else_anything(public):
    with public("[course.quotas]\nvisitor_runs_per_hour = 1\npublic_runs_per_hour = 2") as backend:
        flooder, one, two, three = visitors(backend, 4)
        for _ in range(UNUSED_RUNS_PER_RUN):
            flooder.cancel(flooder.submit())
        assert refusal(flooder.ask()) == (429, "quota")
        one.submit(fresh=True)
        assert refusal(one.ask(fresh=True)) == (429, "quota")
        two.submit(fresh=True)
        assert refusal(three.ask()) == (429, "host_busy")
        assert Instructor(backend).ask().status_code == 202


def test_a_run_is_reserved_at_its_estimate_and_charged_what_it_took(public):
    with public("[course.quotas]\nvisitor_seconds_per_hour = 5") as backend:
        [visitor] = visitors(backend, 1)
        assert refusal(visitor.ask(samples=5000)) == (422, "over_time_limit")
        # Each is estimated at 3.5 s, and fails at once.
        first = visitor.submit(act="fail", samples=3000)
        assert refusal(visitor.ask(act="fail", samples=3001)) == (429, "quota")
        Instructor(backend).pause(False)
        backend.wait_for(first, "end")
        assert visitor.ask(act="fail", samples=3001).status_code == 202


def test_a_cancel_refunds_no_seconds_and_a_restart_no_students_runs(public):
    course = "[course.quotas]\nstudent_runs_per_hour = 1"
    with public(course, Backend, class_code=CODE) as backend:
        student, joiner = join(backend), join(backend)
        Instructor(backend).pause(False)
        run = student.submit(act="hold")
        joiner.submit(act="hold")
        backend.wait_for(run, "sample")
        student.cancel(run)
        joiner.cancel(run)
        assert refusal(student.ask()) == (429, "quota")
    with public(course, Backend, class_code=CODE) as backend:
        assert refusal(Person(backend, student.token).ask()) == (429, "quota")
        assert Person(backend, joiner.token).ask().status_code == 202


@pytest.mark.parametrize(
    ("quotas", "first_back_s"),
    [(Quotas(student_runs_per_hour=3), 100), (Quotas(student_seconds_per_hour=70), 500)],
)
def test_a_quota_comes_back_exactly_when_it_said(quotas, first_back_s):
    tracker, student = QuotaTracker(quotas), Caller.student(1)
    for ended_at_s in (100, 500, 550):
        tracker.spend(Use(student, 20, ended_at_s))
    with pytest.raises(Refusal) as refused:
        tracker.require(student, 40, [], 600)
    assert 600 + refused.value.retry_after_s == first_back_s + HOUR_S
    with pytest.raises(Refusal):
        tracker.require(student, 40, [], first_back_s + HOUR_S - 1)
    tracker.require(student, 40, [], first_back_s + HOUR_S)


@pytest.mark.parametrize(
    ("course", "longest"), [("", 6), ("[course.bounds.three-servers]\nduration_s.max = 20", 20)]
)
def test_a_visitors_duration_is_capped_from_loopback_too(public, course, longest):
    with public(course, labs_dir=checkout.ROOT / "labs") as backend:

        def ask(who, seconds):
            return who.post("/runs", lab="three-servers", params={"duration_s": seconds})

        visitor = Person(backend)
        labs = {lab["id"]: lab for lab in visitor.get("/labs").json()["labs"]}
        assert labs["three-servers"]["params"]["duration_s"]["max"] == longest
        assert refusal(ask(visitor, longest + 1)) == (422, "out_of_range")
        assert ask(visitor, longest).status_code == ask(Instructor(backend), 30).status_code == 202


def test_the_owner_of_a_compose_stack_has_quotas_but_every_duration(scripted):
    """Their requests name localhost, and come from the engine's bridge."""
    with (
        InProcessBackend(scripted.with_settings(labs_dir=checkout.ROOT / "labs")) as backend,
        mock.patch.object(IPv4Address, "is_loopback", property(lambda _: False)),
    ):
        Instructor(backend).pause()
        owner = Person(backend, headers={"Host": "localhost"})
        proxied = Person(backend, headers={"Host": "localhost", "X-Forwarded-For": "192.0.2.1"})
        request = {"lab": "three-servers", "params": {"duration_s": 30}, "fresh": True}
        assert refusal(proxied.post("/runs", **request)) == (422, "out_of_range")
        assert [owner.post("/runs", **request).status_code for _ in range(4)] == [202] * 3 + [429]
