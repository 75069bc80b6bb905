"""What `start` and `doctor` say of who may start runs, and of settings that look unsafe."""

from collections.abc import Iterator

from ringside.api.connections import LARGE_CLASS_CONNECTIONS, WANTED_FILES, connection_limit
from ringside.classroom.reader_code import why_not_a_class
from ringside.config.settings import Settings
from ringside.runner.base import Host

SHORTEST_SAFE_CODE = 8


def describe_access(settings: Settings) -> str:
    link = "`ringside instructor` prints the instructor's link."
    match settings.class_mode:
        case "code":
            return f"This is a class: students join with its code. {link}"
        case "proxy":
            return (
                f"This is a class: the proxy signs students in, by {settings.user_header}. {link}"
            )
        case "roster":
            return f"This is a class: students come by their personal links. {link}"
        case "open":
            return "No class is set: anyone who reaches this server may start runs."


def reader_code_problem(settings: Settings, host: Host) -> str | None:
    """Why code will be refused, where the operator has asked for it to be taken."""
    if settings.reader_code in (None, "off"):
        return None
    for_class = settings.reader_code == "class"
    return host.code_problem or (why_not_a_class(host.warnings) if for_class else None)


def exposure_warnings(settings: Settings) -> Iterator[str]:
    if settings.code_from == "class":
        yield (
            "RINGSIDE_READER_CODE is class, so students' programs can reach this kernel's "
            "io_uring. Use a machine that holds nothing else: docs/security.md says why."
        )
    if settings.class_mode == "code" and len(settings.class_code or "") < SHORTEST_SAFE_CODE:
        yield (
            f"The class code has fewer than {SHORTEST_SAFE_CODE} characters, and could be guessed: "
            "choose a longer one."
        )
    if connection_limit() < LARGE_CLASS_CONNECTIONS:
        yield (
            f"The limit on open files leaves room for {connection_limit()} connections: "
            f"for a large class, raise the hard limit (`ulimit -Hn`) to {WANTED_FILES}."
        )
    if (settings.public_url or "").startswith("http:") and settings.class_mode != "open":
        yield (
            "RINGSIDE_PUBLIC_URL is not https, so tokens and the instructor's secret cross "
            "the network in the clear: put a TLS proxy in front."
        )
