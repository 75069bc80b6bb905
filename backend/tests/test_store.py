import os
import resource
import sqlite3
from contextlib import closing

import pytest

from rig.backend import Backend
from rig.stored import stored_writer
from rig.trial import TRIAL
from rig.waiting import until
from ringside.errors import StartError
from ringside.runs import Outcome, Run, failure
from ringside.storage.store import Store


def test_nothing_can_follow_an_end(tmp_path):
    run = Run.new(TRIAL, {})
    with closing(Store(tmp_path / "runs.sqlite")) as store:
        writer = stored_writer(store, run)
        writer.ended(Outcome("cancelled"))
        with pytest.raises(sqlite3.IntegrityError):
            writer.ended(Outcome("succeeded"))
        with pytest.raises(sqlite3.IntegrityError):
            writer.waiting("For a node.")
        assert store.get(run.id).status == "cancelled"
        assert [event.name for event in store.events_after(run.id, 0)] == ["queued", "end"]


def test_listeners_hear_of_a_run_as_it_was_stored_at_its_end(tmp_path):
    heard = []
    with closing(Store(tmp_path / "runs.sqlite")) as store:
        writer = stored_writer(store, Run.new(TRIAL, {}))
        writer.journal.on_end.append(heard.append)
        writer.started(1, {"engine": "none"}, exported=False)
        writer.ended(failure("timeout", "deadline", "Too slow."))
        assert heard == [store.get(writer.run.id)] == [writer.run]
    assert (writer.run.status, writer.run.error.code) == ("failed", "deadline")
    assert writer.run.ended_at >= writer.run.started_at


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    path = tmp_path / "runs.sqlite"
    path.write_text("my notes " * 100)
    with pytest.raises(StartError, match="not a database"):
        Store(path)
    assert path.read_text() == "my notes " * 100


def test_a_run_still_ends_after_the_disk_has_refused_writes_for_a_while(instance):
    with Backend(instance) as backend:
        run = backend.hold()
        log = f"{instance.installation.database}-wal"
        limits = resource.prlimit(backend.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(
            backend.process.pid, resource.RLIMIT_FSIZE, (os.path.getsize(log), limits[1])
        )
        response = backend.api.post("/runs", json={"lab": "trial"})
        assert (response.status_code, response.json()["error"]["code"]) == (503, "storage")
        instance.ask_engine("kill", *instance.containers())
        until(lambda: "cannot write its database" in backend.output, "the end to be refused")

        resource.prlimit(backend.process.pid, resource.RLIMIT_FSIZE, limits)
        assert backend.wait_for(run, "end")["status"] == "failed"
        assert backend.finish()["status"] == "succeeded"


def test_a_run_stored_before_there_were_traces_still_opens(backend):
    run = backend.finish()
    added = ["$.traces", "$.trace_id", "$.exported", "$.plots[0].kind"]
    with closing(sqlite3.connect(backend.instance.installation.database)) as database, database:
        query = "UPDATE runs SET document = json_remove(document, ?, ?, ?, ?) WHERE id = ?"
        database.execute(query, (*added, run["id"]))
    run["plots"][0]["kind"] = "lines"
    assert backend.get(run) == run | {"trace_id": None}
