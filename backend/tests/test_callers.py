"""Who a request is taken for without a class code: a visitor, or the user whom a proxy names."""

import asyncio
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rig.in_process import InProcessBackend
from rig.people import Instructor, Person, refusal
from ringside.api.sender import sender_of
from ringside.classroom import guesses
from ringside.classroom.callers import Caller
from ringside.classroom.quotas import HOUR_S, QuotaTracker
from ringside.config.course import Quotas
from ringside.config.settings import Settings
from ringside.errors import Refusal

BEHIND_PROXIES = Settings(trusted_proxies="10.0.0.0/24,::1")


def sender(peer, forwarded=None, host="localhost:8080"):
    headers = [(b"host", host.encode())]
    if forwarded is not None:
        headers.append((b"x-forwarded-for", forwarded.encode()))
    return sender_of({"client": (peer, 1), "headers": headers}, BEHIND_PROXIES)


@pytest.mark.parametrize(
    ("peer", "forwarded", "network"),
    [
        ("192.0.2.1", "192.0.2.9", "192.0.2.1/32"),
        ("10.0.0.1", "192.0.2.9", "192.0.2.9/32"),
        ("::ffff:10.0.0.1", "192.0.2.9:4711, 10.0.0.2", "192.0.2.9/32"),
        ("::1", "[2001:db8::5]:4711", "2001:db8::/64"),
        ("10.0.0.1", "192.0.2.9, unknown", "10.0.0.1/32"),
        ("10.0.0.1", None, "10.0.0.1/32"),
    ],
)
def test_the_visitor_is_the_last_address_that_is_not_a_trusted_proxy(peer, forwarded, network):
    assert sender(peer, forwarded).network == network


@given(st.text() | st.ip_addresses().map(str))
def test_nothing_that_a_client_writes_changes_its_address(forged):
    assert sender("10.0.0.1", f"{forged}, 192.0.2.9").network == "192.0.2.9/32"
    assert sender("192.0.2.9", forged).network == "192.0.2.9/32"
    assert not sender("10.0.0.1", forged).local


def test_a_proxy_on_this_machine_does_not_make_the_public_local():
    assert sender("127.0.0.1").local
    assert sender("::1", host="[::1]:8080").local
    assert not sender("127.0.0.1", "192.0.2.9").local
    assert not sender("127.0.0.1", host="labs.example.org").local


def test_a_quota_comes_back_exactly_when_it_said():
    allowance, student = QuotaTracker(Quotas(student_runs_per_hour=2)), Caller.student(1)
    allowance.spend(student, 100)
    allowance.spend(student, 500)
    with pytest.raises(Refusal) as refused:
        allowance.require(student, [], 600)
    assert 600 + refused.value.retry_after_s == 100 + HOUR_S
    allowance.require(student, [], 100 + HOUR_S)


def test_past_its_mistakes_an_address_waits_for_every_answer_and_others_do_not():
    async def here():
        return False

    async def scenario(sleep):
        gate = guesses.CodeGate("right")
        tries = (gate.require("wrong", "campus", here) for _ in range(guesses.FREE_MISTAKES + 20))
        await asyncio.gather(*tries, return_exceptions=True)
        sleep.reset_mock()
        await gate.require("right", "elsewhere", here)
        sleep.assert_not_awaited()
        await gate.require("right", "campus", here)
        sleep.assert_awaited_once_with(guesses.TURN_S)

    with mock.patch.object(guesses.asyncio, "sleep") as sleep:
        asyncio.run(scenario(sleep))


def test_a_public_host_limits_each_visitor_and_the_total(scripted, tmp_path):
    quotas = "visitor_live_runs = 2\nvisitor_runs_per_hour = 3\npublic_runs_per_hour = 4\n"
    (tmp_path / "public.toml").write_text(f"[course.quotas]\n{quotas}")
    scripted = scripted.with_settings(config=tmp_path / "public.toml", trusted_proxies="127.0.0.1")
    with InProcessBackend(scripted) as backend:
        instructor = Instructor(backend)
        instructor.pause()
        one, two = (Person(backend, headers={"X-Forwarded-For": f"192.0.2.{n}"}) for n in (1, 2))
        first, second, theirs = one.submit(samples=1), one.submit(samples=2), two.submit(samples=3)
        assert instructor.line() == [first["id"], theirs["id"], second["id"]]
        assert refusal(one.ask(fresh=True)) == (429, "one_at_a_time")
        backend.cancel(first)
        backend.cancel(one.submit(fresh=True))
        assert refusal(one.ask(fresh=True)) == (429, "quota")
        assert refusal(two.ask(fresh=True)) == (429, "host_busy")
        assert two.submit(samples=2)["id"] == second["id"]
        assert backend.submit(fresh=True)["status"] == "queued"
        assert refusal(one.post("/class/join", code="", name="Student")) == (409, "no_class_code")


def test_a_user_header_is_believed_once_and_from_the_proxy_alone(scripted):
    scripted = scripted.with_settings(user_header="X-Remote-User", trusted_proxies="127.0.0.2")
    with InProcessBackend(scripted) as backend:
        instructor = Instructor(backend)
        instructor.pause()
        student = Person(backend, headers={"X-Remote-User": "zoë@example.org".encode()})
        assert refusal(student.ask()) == (401, "sign_in_first")

        backend.connect_from("127.0.0.2")
        assert student.get("/class").json()["you"]["name"] == "zoë@example.org"
        assert instructor.names() == []
        student.submit(fresh=True)
        assert refusal(student.ask(fresh=True)) == (429, "one_at_a_time")
        assert refusal(student.get("/class/queue")) == (403, "instructor_only")
        for users in ([], [""], ["(null)"], ["forged", "real"]):
            headers = [("X-Remote-User", user) for user in users]
            response = backend.api.post("/runs", json={"lab": "trial"}, headers=headers)
            assert refusal(response) == (401, "sign_in_first")
        assert instructor.names() == ["zoë@example.org"]
