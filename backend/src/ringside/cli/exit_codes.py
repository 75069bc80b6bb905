from enum import IntEnum


class ExitCode(IntEnum):
    """The exit codes of `ringside`. The first four are also those of `ringside-lab`."""

    OK = 0
    LAB_FAILED = 1
    BAD_REQUEST = 2
    UNSUPPORTED_HOST = 3
    RINGSIDE_FAILED = 4
    CANCELLED = 130
