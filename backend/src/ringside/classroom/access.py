"""Decides who a request is from, and what that lets it do."""

import hmac
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from ringside.classroom.guesses import CodeGate
from ringside.config.settings import Settings
from ringside.errors import Refusal
from ringside.installation import Installation
from ringside.storage.assistants import Assistant, Assistants
from ringside.storage.callers import OWNER, Caller, Person
from ringside.storage.roster import Roster


@dataclass(frozen=True)
class Credentials:
    token: str | None
    # What a trusted proxy calls the user.
    login: str | None
    # The hash of the browser's key.
    reader: str | None
    network: str
    at_localhost: bool
    local: bool


class Identity(BaseModel):
    role: Literal["student", "assistant", "instructor"]
    name: str | None


class Access:
    """Turns a request's credentials into a Caller, and lets students join."""

    def __init__(
        self, settings: Settings, installation: Installation, roster: Roster, assistants: Assistants
    ) -> None:
        self.code_gate = CodeGate(settings.class_code) if settings.class_code else None
        self._mode = settings.class_mode
        self._installation = installation
        self._roster = roster
        self._assistants = assistants
        self._roster_only = settings.roster_only

    def is_instructor(self, token: str | None) -> bool:
        secret = token and self._installation.instructor_secret()
        return bool(token and secret and hmac.compare_digest(token.encode(), secret.encode()))

    def assistant(self, given: Credentials) -> Assistant | None:
        return self._assistants.by_token(given.token) if given.token else None

    def identity(self, given: Credentials) -> Identity | None:
        """Stores nothing, so that reading leaves no trace."""
        if self.is_instructor(given.token):
            return Identity(role="instructor", name=None)
        if assistant := self.assistant(given):
            return Identity(role="assistant", name=assistant.name)
        if given.login:
            is_admitted = not self._roster_only or self.find_student(given)
            return Identity(role="student", name=given.login) if is_admitted else None
        student = self._roster.by_token(given.token) if given.token else None
        return Identity(role="student", name=student[1]) if student else None

    def caller(self, given: Credentials) -> Caller:
        """Whom to count a run against. In a class, it refuses anyone who has not joined."""
        if self.is_instructor(given.token):
            return Caller("instructor", reader=given.reader)
        if self.assistant(given):
            return Caller("visitor", None, given.reader, given.network)
        if student_id := self._student_id(given):
            return Caller.student(student_id)
        if self._mode != "open":
            raise self._not_joined(given)
        if given.local:
            return Caller("local", reader=given.reader)
        return Caller("visitor", None, given.reader, given.network, capped=self.is_capped(given))

    def is_capped(self, given: Credentials) -> bool:
        """Under Compose the owner is a visitor too, but is held by the quotas alone."""
        is_owner = given.at_localhost or self.is_instructor(given.token)
        return self._mode == "open" and not is_owner

    def person(self, given: Credentials) -> Person:
        """Whose runs to list or withdraw. A browser has its own, even the instructor's."""
        if given.reader is None and self.is_instructor(given.token):
            return OWNER
        return Person(self.find_student(given), given.reader)

    def known_student(self, given: Credentials) -> int | None:
        """As `require_student`, but it stores nothing: None is a login that has done nothing."""
        student_id = self.find_student(given)
        if not student_id and (self._roster_only or not given.login):
            raise self._not_joined(given)
        return student_id

    def require_student(self, given: Credentials) -> int:
        if student_id := self._student_id(given):
            return student_id
        raise self._not_joined(given)

    def require_instructor(self, given: Credentials) -> None:
        identity = self.identity(given)
        if not identity or identity.role != "instructor":
            message = "This needs the instructor's secret, which `ringside instructor` prints."
            raise Refusal(403 if identity else 401, "instructor_only", message)

    def require_staff(self, given: Credentials) -> None:
        if not self.assistant(given):
            self.require_instructor(given)

    def _student_id(self, given: Credentials) -> int | None:
        if given.login and not self._roster_only:
            return self._roster.sign_in(given.login)
        return self.find_student(given)

    def find_student(self, given: Credentials) -> int | None:
        if given.login:
            return self._roster.by_login(given.login, listed=self._roster_only)
        student = self._roster.by_token(given.token) if given.token else None
        return student[0] if student else None

    def _not_joined(self, given: Credentials) -> Refusal:
        if given.login:
            message = "You are signed in, but not on this class's roster. Ask your instructor."
            return Refusal(403, "not_on_roster", message)
        if self._mode == "roster":
            message = "Open the personal link that your instructor sent you."
            return Refusal(401, "sign_in_first", message)
        if self._mode == "proxy":
            message = "Sign in through your institution, then load this page again."
            return Refusal(401, "sign_in_first", message)
        return Refusal(401, "join_first", "Join the class first, with its code and your name.")
