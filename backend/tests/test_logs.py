"""One record is one line, whatever it quotes."""

import json
import logging

from ringside.logs import JsonFormatter, TextFormatter

HOSTILE = "a\nb\x1b[2J\x7f\x9b\u2028é"


def record(error: BaseException | None = None) -> logging.LogRecord:
    info = (type(error), error, error.__traceback__) if error else None
    return logging.LogRecord("ringside.test", logging.ERROR, "", 0, "%s", (HOSTILE,), info)


def test_control_characters_are_escaped():
    assert TextFormatter().format(record()) == r"a\nb\x1b[2J\x7f\x9b\u2028é"
    line = JsonFormatter().format(record())
    assert line.isprintable()
    assert json.loads(line)["message"] == HOSTILE


def test_a_fault_is_logged_with_its_place_and_without_its_values():
    name = "Student 1"
    try:
        int(name)
    except ValueError as error:
        line = JsonFormatter().format(record(ExceptionGroup(name, [error])))
    assert name not in line
    assert "int(name)\n" in json.loads(line)["exception"]
    assert "ValueError" in line
