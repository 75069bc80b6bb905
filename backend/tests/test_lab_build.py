"""The site is served while set-up's builder is still at work on the labs."""

import errno
import os
import re
import signal
import sys
from contextlib import contextmanager

import pytest

from rig import held_build
from rig.backend import Backend
from rig.waiting import until

READY = "Ringside is at"


class Early(Backend):
    def _printed_url(self):
        assert self.process.poll() is None, self.output
        match = re.search(r"Start reading at (\S+) ", self.output)
        return match[1] if match else None

    def startup(self):
        return self.api.get("/startup").json()["startup"]


@pytest.fixture
def building(scripted, tmp_path):
    """Yields a backend, and the output of its build, which succeeds when that is closed."""
    fifo = tmp_path / "fifo"
    os.mkfifo(fifo)
    (tmp_path / "index.html").write_text("the chapter")
    launcher = (sys.executable, held_build.__file__, str(fifo))
    held = scripted.with_launcher(*launcher).with_settings(site_dir=tmp_path)

    @contextmanager
    def start():
        with Early(held) as backend, fifo.open("wb", buffering=0) as output:
            yield backend, output

    return start


def test_the_site_comes_first_and_health_and_the_ready_line_wait_for_the_labs(building):
    with building() as (backend, output):
        output.write(b"[1/4] Building CXX object\n")
        quarter = {"message": "Compiling", "fraction": 0.25}
        until(lambda: backend.startup() == quarter, "the build's progress")
        assert backend.api.get(backend.url).text == "the chapter"
        listed = backend.api.get("/labs").json()
        assert (listed["startup"], listed["labs"][0]["available"]) == (quarter, False)
        for refusal in backend.api.get("/health"), backend.api.post("/runs", json={"lab": "trial"}):
            assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "starting")
        assert READY not in backend.output

        output.close()
        until(lambda: READY in backend.output, "the ready line")
        assert (backend.startup(), backend.api.get("/health").status_code) == (None, 200)
        assert backend.finish()["status"] == "succeeded"


def test_after_a_failed_build_the_site_serves_and_no_older_image_runs(building):
    with building() as (backend, output):
        output.write(b"epoll.cpp:3: error: expected ';'\nfail\n")
        until(lambda: backend.startup() is None, "the build's end")
        assert "epoll.cpp:3: error: expected ';'" in backend.output
        refusal = backend.api.post("/runs", json={"lab": "trial"})
        assert refusal.status_code == 503
        assert refusal.json()["error"]["message"].startswith("The labs could not be built")
        assert backend.api.get(backend.url).text == "the chapter"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_compiler_does_not_outlive_the_backend(building, tmp_path, number):
    def has_no_reader():
        try:
            os.close(os.open(tmp_path / "fifo", os.O_WRONLY | os.O_NONBLOCK))
        except OSError as error:
            return error.errno == errno.ENXIO

    with building() as (backend, _):
        assert not has_no_reader()
        assert backend.stop(number) == (-number if number == signal.SIGKILL else 0)
        until(has_no_reader, "the end of the build's command")
        assert "could not be built" not in backend.output
