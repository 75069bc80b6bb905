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
from ringside.config.settings import Settings

BEHIND_PROXIES = Settings(trusted_proxies="10.0.0.0/24,::1")


def sender(peer, forwarded=None, host="localhost:8080", settings=BEHIND_PROXIES):
    headers = [(b"host", host.encode())]
    if forwarded is not None:
        headers.append((b"x-forwarded-for", forwarded.encode()))
    return sender_of({"client": (peer, 1), "headers": headers}, settings)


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
    private = Settings()
    assert sender("127.0.0.1", settings=private).local
    assert sender("::1", host="[::1]:8080", settings=private).local
    assert not sender("127.0.0.1", "192.0.2.9", settings=private).local
    assert not sender("127.0.0.1", host="labs.example.org", settings=private).local
    # nginx with nothing but `proxy_pass` adds no header, and rewrites Host to its upstream.
    for settings in (BEHIND_PROXIES, Settings(public_url="https://labs.example.org")):
        assert not sender("127.0.0.1", host="127.0.0.1:8080", settings=settings).local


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


def test_a_user_header_is_believed_once_and_from_the_proxy_alone(scripted):
    scripted = scripted.with_settings(user_header="X-Remote-User", trusted_proxies="127.0.0.2")
    with InProcessBackend(scripted) as backend:
        instructor = Instructor(backend)
        instructor.pause()
        student = Person(backend, headers={"X-Remote-User": "zoë@example.org".encode()})
        assert refusal(student.ask()) == (401, "sign_in_first")

        backend.connect_from("127.0.0.2")
        assert student.get("/class").json()["you"]["name"] == "zoë@example.org"
        assert student.runs() == []
        assert student.get("/me/predictions").json() == {"questions": {}}
        assert instructor.names() == []
        student.submit(fresh=True)
        assert refusal(student.ask(fresh=True)) == (429, "one_at_a_time")
        assert refusal(student.get("/class/queue")) == (403, "instructor_only")
        for users in ([], [""], ["(null)"], ["forged", "real"]):
            headers = [("X-Remote-User", user) for user in users]
            response = backend.api.post("/runs", json={"lab": "trial"}, headers=headers)
            assert refusal(response) == (401, "sign_in_first")
        assert instructor.names() == ["zoë@example.org"]
