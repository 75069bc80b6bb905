"""Installed by npm, from a tarball or a git URL, Ringside works and leaves its folder alone."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

from bootstrap import installed
from bootstrap.places import ROOT, cache_dir

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
COURSE = 'port = 0\ndata_dir = "data"\nbase_path = "/course"\n[course]\nlabs = ["reuseport"]\n'

# It installs the site's packages and builds the site, on a machine that may be slow.
pytestmark = pytest.mark.timeout(600)


class Prefix:
    """A place for `npm install --global`, and a user of what is installed there."""

    def __init__(self, folder):
        self.folder = folder
        self.package = folder / "npm prefix/lib/node_modules/ringside"
        self.command = folder / "npm prefix/bin/ringside"
        ours = ("RINGSIDE_", "PYTHON", "npm_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        self.env.update(RINGSIDE_CACHE_DIR=str(cache_dir()), RINGSIDE_CONFIG="course.toml")
        (folder / "course.toml").write_text(COURSE)

    def call(self, *command, code=0):
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def install(self, source):
        prefix = self.command.parents[1]
        self.call("npm", "install", "--global", "--offline", "--prefix", prefix, source)
        assert not self.package.is_symlink()

    def state(self):
        """Root can write to a read-only folder, so the test looks for any change instead."""
        paths = [self.package, *self.package.rglob("*")]
        return {path: path.stat().st_ctime_ns for path in paths}

    @contextlib.contextmanager
    def started(self):
        """Gives the site's URL, and what was printed up to it."""
        with subprocess.Popen(
            [self.command, "start"],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                said = ""
                while not (url := re.search(r"(?<=Ringside is at )\S+/course/", said)):
                    line = process.stdout.readline()
                    assert line, said
                    said += line
                yield url[0], said
                process.terminate()
                process.communicate(timeout=60)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def check_it_works(self):
        """Gives what set-up said."""
        before = self.state()
        with self.started() as (url, said):
            page = DIRECT.open(f"{url}labs/reuseport/", timeout=60).read().decode()
            script = re.search(r'src="/course/(_astro/[^"]+\.js)"', page)[1]
            assert DIRECT.open(url + script, timeout=60).read()
            labs = json.load(DIRECT.open(f"{url}api/v1/labs", timeout=60))["labs"]
            assert [lab["id"] for lab in labs] == ["reuseport"]
            run = json.loads(self.call(self.command, "run", "reuseport", "--json").stdout)
            assert run["status"] == "succeeded"
            assert run["rows"]
        assert self.state() == before
        return said


@pytest.fixture
def prefix(tmp_path):
    place = Prefix(tmp_path)
    yield place
    for owner in cache_dir().glob("builds/*/checkout"):
        if Path(os.fsdecode(owner.read_bytes())) == place.package:
            shutil.rmtree(owner.parent)


def snapshot(prefix):
    """A repository of the working tree as it stands, which may differ from any commit."""
    repository = prefix.folder / "repository"
    prefix.call("git", "init", "--quiet", repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    prefix.call(*git, f"--work-tree={ROOT}", "add", "--all")
    prefix.call(*git, "commit", "--quiet", "--no-gpg-sign", "--message=Snapshot")
    prefix.call(*git, "checkout-index", "--all")
    return repository


def test_a_tarball_and_then_a_git_url_both_start_and_run_a_lab(prefix):
    """One prefix for both, so that the site is built once and the second is also an upgrade."""
    repository = snapshot(prefix)
    for private in ("site/node_modules", "site/dist", "site/.astro", "scripts/__pycache__", "."):
        (repository / private).mkdir(exist_ok=True)
        (repository / private / "unpacked.toml").touch()
    tarball = prefix.call("npm", "pack", "--silent", repository).stdout.strip()
    prefix.install(f"./{tarball}")
    assert not list(prefix.package.rglob("unpacked.toml"))

    (prefix.folder / "course.toml").write_text(COURSE.replace("reuseport", "reuse-port"))
    refused = prefix.call(prefix.command, "start", code=4).stderr
    assert refused.endswith('Did you mean "reuseport"?\n')
    assert "Building" not in refused
    (prefix.folder / "course.toml").write_text(COURSE)

    said = prefix.check_it_works()
    assert "Reusing an identical build" in said
    assert "Building the site" in said

    prefix.install(f"git+{repository.as_uri()}")
    assert not re.search("Compiling|Building the site", prefix.check_it_works())


def test_an_upgrade_rewrites_only_what_changed_and_keeps_what_was_built(tmp_path):
    def write(folder, files):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)

    old, new, copy = tmp_path / "old", tmp_path / "new", tmp_path / "copy"
    write(old, {"same": "1", "changed": "1", "gone/lab.json": "1"})
    write(new, {"same": "1", "changed": "2", "site/.hidden": "3"})
    installed.mirror(old, copy)
    write(copy, {"site/dist/index.html": "built"})
    os.utime(copy / "same", (1, 1))
    installed.mirror(new, copy)

    files = {str(p.relative_to(copy)): p.read_text() for p in copy.rglob("*") if p.is_file()}
    assert files == {
        "same": "1",
        "changed": "2",
        "site/.hidden": "3",
        "site/dist/index.html": "built",
    }
    assert (copy / "same").stat().st_mtime == 1
    assert not (copy / "gone").exists()
