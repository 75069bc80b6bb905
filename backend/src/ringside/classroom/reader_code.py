"""Whose code a page may send: RINGSIDE_READER_CODE, and what the host must enforce for it."""

from collections.abc import Iterable

from ringside.config.settings import Settings
from ringside.errors import Refusal
from ringside.runs import RunWarning

NEEDED_FOR_A_CLASS = ("no_memory_cgroup", "no_pids_cgroup")


def why_not_a_class(warnings: Iterable[RunWarning]) -> str | None:
    """`warnings` are the host's. The limits that stand in for cgroups bind one process alone."""
    lacks = [warning.message for warning in warnings if warning.code in NEEDED_FOR_A_CLASS]
    if not lacks:
        return None
    return (
        "Students' code is refused, although RINGSIDE_READER_CODE is class, because this host "
        f"cannot enforce memory and process limits on it. {lacks[0]}"
    )


def code_refusal(
    settings: Settings, role: str | None, warnings: Iterable[RunWarning]
) -> Refusal | None:
    """`role` is that of the request's credentials. Where it comes from counts for nothing."""
    if settings.code_from == "off":
        return Refusal(403, "code_off", "This installation does not run code from a page.")
    if role == "instructor":
        return None
    if settings.code_from == "owner":
        message = "This installation runs only its owner's code, which needs the owner's key."
        return Refusal(403 if role else 401, "owner_only", message)
    if role != "student":
        message = "Only the students of this class, and its instructor, may run code here."
        return Refusal(403 if role else 401, "students_only", message)
    reason = why_not_a_class(warnings)
    return Refusal(403, "no_limits", reason) if reason else None
