"""Reads the command line, and turns errors into one line and an exit code."""

import argparse
import asyncio
import logging
import os
import re
import signal
import sys
from typing import NoReturn

from ringside import checkout
from ringside.cli.exit_codes import ExitCode
from ringside.errors import StartError, clip
from ringside.settings import Settings, load_settings
from ringside.store import StoreError

GRAFANA_PORT = 3000


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ringside",
        description="Runs Ringside's labs in containers, for the site or for this terminal.",
        epilog="Settings are RINGSIDE_* variables: see docs/settings.md.",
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
    run.add_argument(
        "--set",
        action="append",
        default=[],
        type=_assignment,
        metavar="NAME=VALUE",
        help="set a parameter; may be repeated",
    )
    run.add_argument("--json", action="store_true", help="print the run as JSON")
    commands.add_parser("doctor", help="check this host and its Grafana, and name the smallest fix")
    commands.add_parser("lab", help="run ringside-lab on the host, with the arguments that follow")
    return parser


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _port(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,5}", text) or int(text) > 65535:
        raise argparse.ArgumentTypeError(f'"{clip(text)}" is not a port from 0 to 65535')
    return int(text)


def _image(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._:/@-]*", text):
        raise argparse.ArgumentTypeError(f'"{clip(text)}" is not the name of an image')
    return text


def main() -> int:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("ringside").setLevel(logging.INFO)
    try:
        # Ahead of argparse, which would take `--help` and other options for itself.
        if sys.argv[1:2] == ["lab"]:
            _exec_lab(load_settings(), sys.argv[2:])
        arguments = build_parser().parse_args()
        code = _dispatch(load_settings(), arguments)
        sys.stdout.flush()
        return code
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
        from ringside.grafana.companion import wish

        port, image = arguments.grafana_port, arguments.grafana_image
        wanted = arguments.grafana or port is not None or image
        grafana = wish(settings, GRAFANA_PORT if port is None else port, image) if wanted else None
        return asyncio.run(start(settings, grafana))
    if arguments.command == "doctor":
        from ringside.cli.doctor import doctor

        return asyncio.run(doctor(settings))
    from ringside.cli.run import run

    return asyncio.run(run(settings, arguments.lab, dict(arguments.set), as_json=arguments.json))


def _exec_lab(settings: Settings, arguments: list[str]) -> NoReturn:
    if settings.build_dir is None:
        raise StartError("The labs have not been built: use `npm run -s ringside -- lab ARGS`.")
    program = settings.build_dir / "release" / "ringside-lab"
    # Python ignores these, and an ignored signal stays ignored across exec.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, [str(program), *arguments])
    except OSError as error:
        raise StartError(f"Cannot run {program} ({error.strerror}): run `npm start`.") from None
