"""The errors that reach a person. Each message says what failed and what to try."""

from pydantic import ValidationError

MAX_QUOTED_CHARS = 40


class StartError(Exception):
    """Ringside cannot start as it is set up: a bad setting, manifest, folder or port."""


class HostProblem(Exception):
    """This host cannot run labs. The message is one sentence, and includes the fix."""


class Refusal(Exception):
    """A request that was turned down before anything started."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        field: str | None = None,
        retry_after_s: int | None = None,
        run_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.field = field
        self.retry_after_s = retry_after_s
        # The caller's own run that is in the way.
        self.run_id = run_id


def unknown_run() -> Refusal:
    return Refusal(404, "unknown_run", "There is no run with this id. It may have been deleted.")


def clip(text: str, limit: int = MAX_QUOTED_CHARS) -> str:
    """Makes someone else's text short and printable, so that a message can quote it."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text[: limit + 1])
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def first_fault(error: ValidationError) -> str:
    """Pydantic's first complaint, as `where: what`."""
    fault = error.errors(include_url=False)[0]
    where = ".".join(clip(str(part)) for part in fault["loc"])
    what = clip(fault["msg"].removeprefix("Value error, "), 300)
    return f"{where}: {what}" if where else what
