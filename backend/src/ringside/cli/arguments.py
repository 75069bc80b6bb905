"""The command line's grammar."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from pathlib import Path

from ringside import checkout
from ringside.cli.rehearsal.options import add_options
from ringside.config.values import IMAGE
from ringside.errors import clip

GRAFANA_PORT = 3000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ringside",
        description="Runs Ringside's labs in containers, for the site or for this terminal.",
        epilog="Settings are RINGSIDE_* variables or a course file: see docs/settings.md.",
    )
    parser.add_argument("--version", action="version", version=f"ringside {checkout.version()}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    start = commands.add_parser("start", help="serve the site and the API")
    start.add_argument(
        "--grafana", action="store_true", help="also run Grafana, and link each run to it"
    )
    start.add_argument(
        "--grafana-port",
        type=_port,
        metavar="PORT",
        help=f"its port on loopback (default {GRAFANA_PORT}); implies --grafana",
    )
    start.add_argument(
        "--grafana-image",
        type=_image,
        metavar="IMAGE",
        help="a mirror's copy of the pinned image; implies --grafana",
    )
    run = commands.add_parser("run", help="run one lab in a container and print its table")
    run.add_argument("lab", metavar="LAB", help="the lab's id")
    _add_set(run)
    run.add_argument(
        "--vary",
        action="append",
        default=[],
        type=_values,
        metavar="NAME=V1,V2",
        help="measure at 2 to 8 values of one number, and say where the winner changes",
    )
    run.add_argument("--json", action="store_true", help="print the run as JSON")
    _add_own_server_commands(commands.add_parser)
    runs = commands.add_parser("runs", help="list your runs, newest first")
    runs.add_argument("--limit", type=_count, default=20, metavar="N", help="how many (default 20)")
    runs.add_argument("--before", type=_count, metavar="NEXT", help="go on from the last page")
    runs.add_argument("--json", action="store_true", help="print them as JSON")
    doctor = commands.add_parser(
        "doctor", help="check this installation, and name the smallest fix"
    )
    doctor.add_argument(
        "--json", action="store_true", help="print what a bug report needs, with no secret in it"
    )
    commands.add_parser("lab", help="run ringside-lab on the host, with the arguments that follow")
    export = commands.add_parser("export", help="write what a Kubernetes cluster needs")
    export.add_argument(
        "what",
        choices=["image", "profiles"],
        help="the build context of the lab's image, or the seccomp profiles in OCI form",
    )
    export.add_argument("folder", metavar="FOLDER", type=Path, help="a new or empty folder")
    _add_class_commands(commands.add_parser)
    return parser


def _add_set(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--set",
        action="append",
        default=[],
        type=_assignment,
        metavar="NAME=VALUE",
        help="set a parameter; may be repeated",
    )


def _add_own_server_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    compare = add("compare", help="measure your own servers and ours, on this host")
    compare.add_argument(
        "servers",
        nargs="*",
        metavar="SERVER",
        help="one of ours, such as epoll or uring; the first server is the baseline",
    )
    compare.add_argument(
        "--exec",
        action="append",
        default=[],
        type=_named_command,
        metavar="NAME=COMMAND",
        help="one of yours, as in 'mine=./server {port}'; may be repeated",
    )
    _add_set(compare)
    compare.add_argument("--json", action="store_true", help="print the run as JSON")
    check = add("check", help="test an exercise, or an echo server of your own, and name its fault")
    check.add_argument("exercise", nargs="?", metavar="EXERCISE", help="such as short-send")
    check.add_argument("file", nargs="?", metavar="FILE", type=Path, help="your answer, in C++")
    check.add_argument(
        "--exec", metavar="COMMAND", help="instead, start any server, as in './server {port}'"
    )
    check.add_argument(
        "--patience",
        type=_count,
        default=2,
        metavar="SECONDS",
        help="how long to wait for any answer (default 2)",
    )
    check.add_argument("--json", action="store_true", help="print the verdict as JSON")


def _add_class_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    instructor = add("instructor", help="print the link to the instructor's page")
    instructor.add_argument("--new", action="store_true", help="replace its secret first")
    add_options(add("rehearse", help="simulate a class on this installation, and report the waits"))
    roster = add("roster", help="import the class's students, and print their personal links")
    roster.add_argument("verb", choices=["import"])
    roster.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        help="a Canvas or Moodle gradebook, or names and logins, as CSV",
    )
    roster.add_argument("--json", action="store_true", help="print the whole roster as JSON")
    grades = add("grades", help="write the marks as a file that the gradebook imports")
    grades.add_argument("verb", choices=["export"])
    grades.add_argument("file", metavar="FILE", type=Path, help="a new file, or an earlier export")
    grades.add_argument("--answers", action="store_true", help="write each task's answer instead")
    backup = add("backup", help="copy the runs and the class to a file, even while serving")
    backup.add_argument("file", metavar="FILE", type=Path, help="a file that does not exist yet")
    restore = add("restore", help="replace the runs and the class with a backup")
    restore.add_argument("file", metavar="FILE", type=Path, help="made by `ringside backup`")
    forget = add("forget", help="delete a student's data, or a term's")
    what = forget.add_mutually_exclusive_group(required=True)
    what.add_argument("--student", metavar="NAME", help="every student of this name or login")
    what.add_argument("--student-id", dest="student", metavar="ID", type=int, help="one student")
    what.add_argument(
        "--before", metavar="YYYY-MM-DD", type=_day, help="all that is older than this day"
    )
    forget.add_argument("--yes", action="store_true", help="delete it, and not just describe it")


def _day(text: str) -> date:
    with suppress(ValueError):
        if 2000 <= (day := date.fromisoformat(text)).year < 3000:
            return day
    raise argparse.ArgumentTypeError(f'"{clip(text)}" is not a day such as 2027-01-31')


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _named_command(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([\w-]+)=(.*)", text, re.DOTALL)):
        raise argparse.ArgumentTypeError("put a name before the command: 'mine=./server {port}'")
    return match[1], match[2]


def _values(text: str) -> tuple[str, list[str]]:
    name, values = _assignment(text)
    words = values.replace(",", " ").split()
    if any(re.fullmatch(r"0[0-9]{2}", word) for word in words):
        raise argparse.ArgumentTypeError("commas separate the values, so write 1,000 as 1000")
    return name, words


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]{0,14}", text):
        raise argparse.ArgumentTypeError(f'"{clip(text)}" is not a whole number above 0')
    return int(text)


def _port(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", text) or int(text) > 65535:
        raise argparse.ArgumentTypeError(f'"{clip(text)}" is not a port from 0 to 65535')
    return int(text)


def _image(text: str) -> str:
    if not IMAGE.fullmatch(text):
        raise argparse.ArgumentTypeError(f'"{clip(text)}" is not the name of an image')
    return text
