"""Who is asking for a run."""

from dataclasses import dataclass
from typing import Literal, Self


@dataclass(frozen=True)
class Caller:
    """Whoever made a request: their role, and the key that quotas count by."""

    # "local" is someone on this machine while there is no class.
    role: Literal["local", "instructor", "student", "visitor"]
    # Whom the quotas and the queue's turns count. With None, each request stands alone.
    key: str | None = None
    student_id: int | None = None

    @classmethod
    def student(cls, student_id: int) -> Self:
        return cls("student", f"student {student_id}", student_id)

    @classmethod
    def visitor(cls, network: str) -> Self:
        return cls("visitor", f"visitor {network}")


LOCAL = Caller("local")
INSTRUCTOR = Caller("instructor")
