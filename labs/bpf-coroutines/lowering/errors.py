class LoweringError(Exception):
    """The build cannot go on. The message is for whoever wrote the coroutine."""


class NotForKernel(Exception):
    """Completes the sentence "It cannot run in the kernel: it ..."."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line
