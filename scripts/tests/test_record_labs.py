import json

import pytest

from bootstrap.places import ROOT
from record import labs

MANIFESTS = {"a": {"presets": [{"id": "one", "params": {"conns": 1}}]}, "b": {}}


def test_names_choose_labs_and_presets():
    assert labs.choose(MANIFESTS, []) == [("a", "default"), ("a", "one"), ("b", "default")]
    assert labs.choose(MANIFESTS, ["a/one", "b", "b/default"]) == [("a", "one"), ("b", "default")]
    with pytest.raises(SystemExit, match=r'"b/one" is no lab or preset.*a/one'):
        labs.choose(MANIFESTS, ["a", "b/one"])


def test_a_failed_run_is_not_kept():
    run = {"lab": "a", "status": "failed", "error": {"message": "Out of memory."}}
    with pytest.raises(SystemExit, match=r"not kept\. Out of memory"):
        labs.recording_of(run, {})


def test_a_folder_of_this_machine_is_not_kept(tmp_path):
    path = tmp_path / "default.json"
    path.write_text("the last recording")
    with pytest.raises(SystemExit, match="a folder of this machine"):
        labs.save(path, {"warnings": [{"message": f"See {ROOT}/labs."}]})
    assert path.read_text() == "the last recording"


def test_a_run_is_kept_whole_but_for_what_leads_to_its_installation(tmp_path):
    kept = json.loads((labs.RECORDINGS / "three-servers/sweep.json").read_text())
    declared = kept.pop("declared")
    link = {"title": "Dashboard", "url": "http://localhost:3000/"}
    run = {**kept, "id": "0123", "status": "succeeded", "links": [link]}
    run["columns"] = declared["columns"]
    labs.save(tmp_path / "again.json", labs.recording_of(run, declared))
    assert json.loads((tmp_path / "again.json").read_text()) == {**kept, "declared": declared}
