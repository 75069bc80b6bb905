"""`ringside rehearse`: a simulated class, against this installation and no other."""

import argparse
import asyncio
import secrets
import sys
import time
from collections.abc import Sequence
from contextlib import closing

from ringside.cli.exit_codes import ExitCode
from ringside.cli.rehearse_report import print_rehearsal
from ringside.cli.signals import stop_on_signals
from ringside.errors import Refusal, StartError
from ringside.installation import Installation
from ringside.rehearsal.connection import Address, allow_connections
from ringside.rehearsal.desk import Desk
from ringside.rehearsal.report import summarise
from ringside.rehearsal.student import Door, Student
from ringside.settings import Settings


async def rehearse(settings: Settings, options: argparse.Namespace) -> ExitCode:
    try:
        _check(settings, options)
        allow_connections(options.students)
        with closing(Desk(Installation(settings.data_dir))) as desk:
            return await _rehearse(desk, settings, options)
    except Refusal as refusal:
        print(refusal.message, file=sys.stderr)
        unsupported = refusal.code == "unsupported_host"
        return ExitCode.UNSUPPORTED_HOST if unsupported else ExitCode.BAD_REQUEST


def _check(settings: Settings, options: argparse.Namespace) -> None:
    if options.own > options.students:
        message = f"--own is {options.own}, but there are only {options.students} students."
        raise Refusal(422, "bad_option", message)
    if options.public and not settings.public_url:
        message = "--public needs RINGSIDE_PUBLIC_URL, the address that students open."
        raise Refusal(422, "bad_option", message)


async def _rehearse(desk: Desk, settings: Settings, options: argparse.Namespace) -> ExitCode:
    stop = stop_on_signals()
    # Unlike any real student's name, and any other rehearsal's.
    label = f"Rehearsal {secrets.token_hex(4)}"
    lab = await desk.choose_lab(options.lab)
    address = desk.address
    if options.public:
        address = Address(f"{settings.public_url}/api/v1")
        await desk.require_ours(address, label)
    door = await desk.open_door(address, settings.class_code)

    presets = {preset.id: preset.params for preset in lab.presets[: options.presets]}
    choices = [*presets.values()] or [{}]
    students = []
    for index in range(options.students):
        fresh = index >= options.students - options.own
        wish = {"lab": lab.id, "params": choices[index % len(choices)], "fresh": fresh}
        students.append(Student(f"{label}, student {index + 1}", wish, address, stop))

    print(f"Rehearsing {lab.id} with a class of {len(students)}. Ctrl-C stops it.", file=sys.stderr)
    began_cpu_s = time.process_time()
    try:
        await _hold_class(students, door, options)
        own_cpu_s = time.process_time() - began_cpu_s
    finally:
        cleared = await _clear_up(desk, students, label)
    report = summarise(
        students, url=address.url, lab=lab.id, presets=[*presets], own_cpu_s=own_cpu_s
    )
    if options.json:
        print(report.model_dump_json(indent=2))
    else:
        print_rehearsal(report)
    if not cleared:
        return ExitCode.RINGSIDE_FAILED
    if stop.is_set():
        return ExitCode.CANCELLED
    return ExitCode.OK if report.passed else ExitCode.LAB_FAILED


async def _hold_class(students: Sequence[Student], door: Door, options: argparse.Namespace) -> None:
    gap_s = options.spread_s / max(len(students) - 1, 1)
    await asyncio.gather(*(each.join(index * gap_s, door) for index, each in enumerate(students)))
    await asyncio.gather(
        *(each.attend(index * gap_s, options.patience_s) for index, each in enumerate(students))
    )


async def _clear_up(desk: Desk, students: Sequence[Student], label: str) -> bool:
    # Last first, so that ending the run under way does not start the next.
    claims = [each.claim for each in students[::-1] if each.claim and not each.transcript.ended]
    try:
        await desk.withdraw(claims)
        await desk.remove_students({student.name for student in students})
    except StartError as error:
        advice = f'Students named "{label}" may be left: remove them on the instructor\'s page.'
        print(error, advice, file=sys.stderr)
        return False
    return True
