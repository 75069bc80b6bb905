"""`ringside rehearse`: a simulated class, against this installation and no other."""

import argparse
import asyncio
import secrets
import sys
import time
from collections.abc import Sequence
from contextlib import aclosing

from ringside.cli.exit_codes import ExitCode
from ringside.cli.rehearsal.connection import allow_connections
from ringside.cli.rehearsal.instructor import InstructorClient
from ringside.cli.rehearsal.printing import print_rehearsal
from ringside.cli.rehearsal.report import summarise
from ringside.cli.rehearsal.student import JoinTarget, Student
from ringside.cli.signals import stop_on_signals
from ringside.config.settings import Settings
from ringside.errors import Refusal, StartError
from ringside.installation import Installation


async def rehearse(settings: Settings, options: argparse.Namespace) -> ExitCode:
    try:
        _check(settings, options)
        allow_connections(options.students)
        async with aclosing(InstructorClient(Installation(settings.data_dir))) as instructor:
            return await _rehearse(instructor, settings, options)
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


async def _rehearse(
    instructor: InstructorClient, settings: Settings, options: argparse.Namespace
) -> ExitCode:
    stop = stop_on_signals()
    # Unlike any real student's name, and any other rehearsal's.
    label = f"Rehearsal {secrets.token_hex(4)}"
    lab = await instructor.choose_lab(options.lab)
    api_url = instructor.api_url
    if options.public:
        api_url = f"{settings.public_url}/api/v1"
        await instructor.require_ours(api_url, label)
    target = await instructor.join_target(api_url, settings.class_code)

    presets = {preset.id: preset.params for preset in lab.presets[: options.presets]}
    choices = [*presets.values()] or [{}]
    students = []
    for index in range(options.students):
        fresh = index >= options.students - options.own
        request = {"lab": lab.id, "params": choices[index % len(choices)], "fresh": fresh}
        students.append(Student(f"{label}, student {index + 1}", request, api_url, stop))

    print(f"Rehearsing {lab.id} with a class of {len(students)}. Ctrl-C stops it.", file=sys.stderr)
    began_cpu_s = time.process_time()
    try:
        await _hold_class(students, target, options)
        own_cpu_s = time.process_time() - began_cpu_s
    finally:
        cleared = await _clear_up(instructor, students, label)
    report = summarise(students, url=api_url, lab=lab.id, presets=[*presets], own_cpu_s=own_cpu_s)
    if options.json:
        print(report.model_dump_json(indent=2))
    else:
        print_rehearsal(report)
    if not cleared:
        return ExitCode.RINGSIDE_FAILED
    if stop.is_set():
        return ExitCode.CANCELLED
    return ExitCode.OK if report.passed else ExitCode.LAB_FAILED


async def _hold_class(
    students: Sequence[Student], target: JoinTarget, options: argparse.Namespace
) -> None:
    gap_s = options.spread_s / max(len(students) - 1, 1)
    await asyncio.gather(*(each.join(index * gap_s, target) for index, each in enumerate(students)))
    await asyncio.gather(
        *(each.attend(index * gap_s, options.timeout_s) for index, each in enumerate(students))
    )


async def _clear_up(instructor: InstructorClient, students: Sequence[Student], label: str) -> bool:
    # Last first, so that ending the run under way does not start the next.
    tickets = [each.ticket for each in students[::-1] if each.ticket and not each.transcript.ended]
    try:
        await instructor.withdraw(tickets)
        await instructor.remove_students({student.name for student in students})
    except StartError as error:
        advice = f'Students named "{label}" may be left: remove them on the instructor\'s page.'
        print(error, advice, file=sys.stderr)
        return False
    return True
