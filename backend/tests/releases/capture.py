"""Holds a small class on real labs, and keeps its database and answers for later releases to match.

Copy the last course.toml into a new folder here, build the labs, and run
`npm run -s env -- python backend/tests/releases/capture.py FOLDER`. Never remake an old folder.
"""

import base64
import gzip
import json
import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from rig.backend import Backend
from rig.coursework import ROSTERS, Teacher, by_link
from rig.instance import Instance
from rig.people import CODE, Instructor, join


def do_homework(backend, instructor, run_id):
    """The course's assignment `one`. Returns a student, by their link, and an assistant."""
    roster = base64.b64encode((ROSTERS / "canvas.csv").read_bytes()).decode()
    listed = instructor.post("/class/roster", file=roster).json()["students"][0]
    instructor.post("/class/students/merge", keep=listed["id"], drop=1).raise_for_status()
    student, teacher = by_link(backend, listed["link"]), Teacher(backend)
    student.id = listed["id"]
    student.post("/class/predictions", question="who-wins", choice=0).raise_for_status()
    student.answer("Handed in.", [run_id])
    student.draft("A later draft.", 1).raise_for_status()
    assistant = by_link(backend, teacher.post("/class/assistants", name="Assistant").json()["link"])
    teacher.mark(student, 2.5, by=assistant, comment="A comment.").raise_for_status()
    return student, assistant


def hold_class(backend):
    instructor = Instructor(backend)
    first, second = join(backend, "Student Zoë"), join(backend, "=Student 2")

    def ask(student, lab, **params):
        return student.post("/runs", lab=lab, params=params).raise_for_status().json()

    instructor.pause()
    shared = ask(first, "three-servers", duration_s=1)
    ask(second, "three-servers", duration_s=1)
    cancelled = backend.cancel(ask(second, "three-servers", conns=1))
    runs = [shared, cancelled, ask(second, "seccomp-gate")]
    instructor.pause(False)
    for run in runs:
        backend.wait_for(run, "end")
    runs.append(backend.wait_for(ask(first, "reuseport"), "end"))
    vary = {"param": "conns", "values": [1, 8]}
    varied = second.post("/runs", lab="three-servers", params={"duration_s": 1}, vary=vary)
    runs.append(backend.wait_for(varied.raise_for_status().json(), "end"))
    instructor.pause()
    waiting = ask(first, "three-servers")
    second.post("/class/predictions", question="a-question", choice=1).raise_for_status()
    second.post("/me/predictions/seen", question="a-question").raise_for_status()
    linked, assistant = do_homework(backend, instructor, shared["id"])
    paths = ["/class/students", "/class/predictions", "/class/assistants"]
    marking = ["/class/grid", "/class/submissions?assignment=one&task=why"]
    own = {second: ["/runs", "/me/predictions"], linked: ["/me/course"], assistant: marking}
    paths += [f"/runs/{run['id']}{tail}" for run in runs for tail in ("", "/poll")]
    return {
        "answers": {path: instructor.get(path).json() for path in paths},
        "own_answers": {
            who.token: {path: who.get(path).json() for path in theirs}
            for who, theirs in own.items()
        },
        "export": instructor.get("/class/export.csv").text,
        "grades": instructor.get("/class/grades").json()["text"],
        "token": first.token,
        "waiting": {key: waiting[key] for key in ("id", "cancel_token")},
    }


if __name__ == "__main__":
    folder = Path(__file__).resolve().parent / Path(sys.argv[1]).name
    with tempfile.TemporaryDirectory() as data_dir:
        instance = Instance(None, dict(os.environ)).with_settings(
            data_dir=data_dir, port=0, config=folder / "course.toml", class_code=CODE
        )
        with Backend(instance) as backend:
            answers = json.dumps(hold_class(backend)).encode()
        database = instance.installation.database.read_bytes()
    (folder / "answers.json.gz").write_bytes(gzip.compress(answers, mtime=0))
    (folder / "ringside.sqlite.gz").write_bytes(gzip.compress(database, mtime=0))
