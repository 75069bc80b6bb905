"""What `start` and `doctor` say of who may start runs, and of settings that look unsafe."""

from collections.abc import Iterator

from ringside.api.connections import LARGE_CLASS_CONNECTIONS, WANTED_FILES, connection_limit
from ringside.config.settings import Settings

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
        case "open":
            return "No class is set: anyone who reaches this server may start runs."


def exposure_warnings(settings: Settings) -> Iterator[str]:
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
