"""Runs a command, and turns errors into one line and an exit code."""

import argparse
import asyncio
import io
import os
import signal
import sys
from typing import NoReturn

from ringside import logs
from ringside.classroom.course_file import load_checked_settings
from ringside.cli.arguments import GRAFANA_PORT, build_parser
from ringside.cli.exit_codes import ExitCode
from ringside.config.settings import Settings, load_settings
from ringside.errors import Refusal, StartError
from ringside.storage.faults import StoreError


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # As on stderr: a name that this terminal cannot show must not fail the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Ahead of argparse, which would take `--help` and other options for itself.
        if sys.argv[1:2] == ["lab"]:
            _exec_lab(load_settings(), sys.argv[2:])
        arguments = build_parser().parse_args()
        settings = load_checked_settings()
        logs.configure(settings)
        code = _dispatch(settings, arguments)
        sys.stdout.flush()
        return code
    except Refusal as refusal:
        print(refusal.message, file=sys.stderr)
        if refusal.code == "unsupported_host":
            return ExitCode.UNSUPPORTED_HOST
        return ExitCode.BAD_REQUEST if refusal.status < 429 else ExitCode.RINGSIDE_FAILED
    except (StartError, StoreError) as error:
        print(error, file=sys.stderr)
        return ExitCode.RINGSIDE_FAILED
    except KeyboardInterrupt:
        return ExitCode.CANCELLED
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE


def _dispatch(settings: Settings, arguments: argparse.Namespace) -> ExitCode:
    # Each command imports only what it needs: the web framework alone takes half a second.
    if arguments.command == "start":
        from ringside.cli.start import start
        from ringside.grafana.managed import grafana_options

        port, image = arguments.grafana_port, arguments.grafana_image
        wanted = arguments.grafana or port is not None or image
        grafana = (
            grafana_options(settings, GRAFANA_PORT if port is None else port, image)
            if wanted
            else None
        )
        return asyncio.run(start(settings, grafana))
    if arguments.command == "doctor":
        from ringside.cli.doctor.command import doctor

        return asyncio.run(doctor(settings, as_json=arguments.json))
    if arguments.command == "export":
        from ringside.cli.export import export

        return export(settings, arguments.what, arguments.folder)
    if arguments.command == "rehearse":
        from ringside.cli.rehearsal.command import rehearse

        return asyncio.run(rehearse(settings, arguments))
    if arguments.command == "instructor":
        from ringside.cli.instructor import instructor

        return instructor(settings, new=arguments.new)
    if arguments.command == "runs":
        from ringside.cli.history import list_runs

        return list_runs(settings, arguments.limit, arguments.before, as_json=arguments.json)
    if arguments.command in ("roster", "grades"):
        from ringside.cli import coursework

        if arguments.command == "roster":
            return coursework.import_roster(settings, arguments.file, as_json=arguments.json)
        return coursework.export_marks(settings, arguments.file, answers=arguments.answers)
    if arguments.command in ("backup", "restore", "forget"):
        return _change_data(settings, arguments)
    if arguments.command in ("compare", "check"):
        return _with_own_server(settings, arguments)
    from ringside.cli.run import run

    lab, assignments = arguments.lab, dict(arguments.set)
    return asyncio.run(run(settings, lab, assignments, arguments.vary, as_json=arguments.json))


def _with_own_server(settings: Settings, arguments: argparse.Namespace) -> ExitCode:
    if arguments.command == "check":
        from ringside.cli.check import check_command, check_exercise

        exercise, file, patience_s = arguments.exercise, arguments.file, arguments.patience
        if arguments.exec is not None and exercise is None:
            work = check_command(settings, arguments.exec, patience_s, as_json=arguments.json)
        elif arguments.exec is None and file:
            work = check_exercise(settings, exercise, file, patience_s, as_json=arguments.json)
        else:
            message = "Use `ringside check EXERCISE FILE`, or `ringside check --exec COMMAND`."
            raise Refusal(422, "bad_request", message)
    else:
        from ringside.cli.compare import compare

        servers, commands, assignments = arguments.servers, arguments.exec, dict(arguments.set)
        work = compare(settings, servers, commands, assignments, as_json=arguments.json)
    return asyncio.run(work)


def _change_data(settings: Settings, arguments: argparse.Namespace) -> ExitCode:
    from ringside.cli import data

    if arguments.command == "backup":
        return data.back_up(settings, arguments.file)
    if arguments.command == "restore":
        return data.restore(settings, arguments.file)
    if arguments.before:
        return data.forget_before(settings, arguments.before, confirmed=arguments.yes)
    return data.forget_student(settings, arguments.student, confirmed=arguments.yes)


def _exec_lab(settings: Settings, arguments: list[str]) -> NoReturn:
    from ringside.cli.on_host import cannot_run, lab_program

    program = lab_program(settings)
    # Python ignores these, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *arguments])
    except OSError as error:
        raise cannot_run(program, error) from None
