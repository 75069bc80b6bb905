"""A claim that something cures a fault is judged only by a run that showed the fault."""

import pytest

from rig import trial
from rig.in_process import InProcessBackend
from ringside import checkout
from ringside.catalogue.loading import load_catalogue
from ringside.output.controls import check_controls
from ringside.runs import Claim

TUNING = load_catalogue(checkout.ROOT / "labs").find("tcp-tuning")


def judged(**verdicts):
    return [
        Claim(id=name.replace("_", "-"), text="", verdict=verdict, evidence="")
        for name, verdict in verdicts.items()
    ]


@pytest.mark.parametrize("verdict", ["held", "did_not_hold"])
def test_a_verdict_stands_if_its_control_held(verdict):
    claims = judged(closer_pays=verdict, ports_run_out="held")
    assert check_controls(TUNING, claims) == (claims, [])


@pytest.mark.parametrize(
    "control", [{}, {"ports_run_out": "did_not_hold"}, {"ports_run_out": "too_close"}]
)
def test_otherwise_it_is_withheld_with_the_reason(control):
    kept, (warning,) = check_controls(TUNING, judged(closer_pays="held", **control))
    assert kept == judged(**control)
    assert warning.code == "claim_not_judged"
    assert "If the server closes first" in warning.message
    assert "A client that closes first" in warning.message


def test_a_run_stores_no_verdict_that_lacks_its_control(scripted, tmp_path):
    lab = trial.manifest()
    lab["claims"][0]["control"] = "slow-is-slow"
    lab["claims"].append({"id": "slow-is-slow", "text": "Slow is slow."})
    labs = trial.write_catalogue(tmp_path / "labs", lab)
    with InProcessBackend(scripted.with_settings(labs_dir=labs)) as backend:
        run = backend.finish()
    assert (run["status"], run["claims"]) == ("succeeded", [])
    assert run["warnings"][-1]["message"].endswith("“Slow is slow.”")
