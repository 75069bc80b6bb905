"""Who asked for a run."""

from dataclasses import dataclass
from typing import Literal, Self

# "local" is someone on this machine, while it has no class, proxy or public URL.
type Role = Literal["local", "instructor", "student", "visitor"]


@dataclass(frozen=True)
class Caller:
    """Whoever made a request. All but `network` and `capped` is stored with it."""

    role: Role
    student_id: int | None = None
    # The hash of the key that the browser keeps. A student's is left out.
    reader: str | None = None
    network: str | None = None
    # They may ask for no longer a run than the public may.
    capped: bool = False

    @classmethod
    def student(cls, student_id: int) -> Self:
        return cls("student", student_id)

    @property
    def person(self) -> str | None:
        """Whose runs these are, to list and to cancel. With None, each request stands alone."""
        return f"student {self.student_id}" if self.student_id else self.reader

    @property
    def account(self) -> str | None:
        """Whom quotas and turns count. A visitor can make up keys, so that is their address."""
        return self.network if self.role == "visitor" else self.person


@dataclass(frozen=True)
class Person:
    """The requests that someone may list and withdraw, by what they have shown."""

    student_id: int | None = None
    reader: str | None = None
    # Those made with the instructor's secret, or on the machine itself.
    owner: bool = False


LOCAL = Caller("local")
INSTRUCTOR = Caller("instructor")
OWNER = Person(owner=True)
