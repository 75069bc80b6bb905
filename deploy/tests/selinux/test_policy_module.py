"""The module, installed by the documented steps into a policy store that no kernel ever loads."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from bootstrap.places import ROOT
from record import recipe_files

SEARCH = f"{os.environ['PATH']}:/usr/sbin"
TOOLS = ("checkmodule", "checkpolicy", "semodule_package", "semodule")
MISSING = [tool for tool in TOOLS if shutil.which(tool, path=SEARCH) is None]
pytestmark = pytest.mark.skipif(bool(MISSING), reason=f"not installed: {', '.join(MISSING)}")

(INSTALL,) = recipe_files.load(["selinux-install"])
README = (ROOT / "deploy/selinux/README.md").read_text()

# The least policy that compiles, with the kernel's own names for the classes and permissions.
BASE = """
(mls true)
(class process (transition dyntransition))
(class anon_inode (ioctl read write create getattr map execute))
(class io_uring (override_creds sqpoll cmd {allowed}))
(classorder (process anon_inode io_uring))
(sid kernel) (sidorder (kernel))
(sensitivity s0) (sensitivityorder (s0))
(user system_u) (role system_r) (role object_r) (userrole system_u system_r)
(userlevel system_u (s0)) (userrange system_u ((s0) (s0)))
(type kernel_t) (roletype system_r kernel_t)
(sidcontext kernel (system_u system_r kernel_t ((s0) (s0))))
(allow kernel_t self (process (transition)))
(roleattribute cil_gen_require) (typeattribute cil_gen_require)
(type container_t) (type {ring_type})
"""

RING = ("container_t", "io_uring_t", "anon_inode")
FEATURES = ("container_t", "self", "io_uring")


class Store:
    """A shell whose `semodule` works in a folder, and does not reload the kernel's policy."""

    def __init__(self, folder, allowed="allowed", ring_type="io_uring_t"):
        self.folder = folder
        for part in ("etc/selinux/trial/policy", "var/lib/selinux"):
            (folder / part).mkdir(parents=True)
        # The check of file contexts has none to read.
        config = "module-store = direct\n[setfiles]\npath = /bin/true\n[end]\n"
        config += "[sefcontext_compile]\npath = /bin/true\n[end]\n"
        (folder / "etc/selinux/semanage.conf").write_text(config)
        (folder / "base.cil").write_text(BASE.format(allowed=allowed, ring_type=ring_type))
        self.succeed('semodule -i "$TMPDIR/base.cil"')

    def run(self, commands):
        options = f"--noreload --store=trial --path={shlex.quote(str(self.folder))}"
        return subprocess.run(
            ["bash", "-ec", f'semodule() {{ command semodule {options} "$@"; }}\n{commands}'],
            cwd=ROOT,
            env={"PATH": SEARCH, "TMPDIR": str(self.folder)},
            capture_output=True,
            text=True,
        )

    def succeed(self, commands):
        done = self.run(commands)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def grants(self):
        """The rules in the binary policy that a kernel would be given, beyond the base's own."""
        self.succeed('cd "$TMPDIR"; checkpolicy -M -b -F -o rules etc/selinux/trial/policy/*')
        text = (self.folder / "rules").read_text()
        rules = re.findall(r"^allow (\w+) (\w+):(\w+) \{(.*)\};", text, flags=re.MULTILINE)
        return {rule[:3]: set(rule[3].split()) for rule in rules if rule[0] != "kernel_t"}


def readme_steps(heading):
    return re.search(rf"## {heading}\n.*?```sh\n(.*?)\n```", README, flags=re.DOTALL)[1]


def test_the_readme_and_the_site_give_the_same_steps():
    (audit,) = recipe_files.load(["selinux-audit"])
    assert readme_steps("Install") == INSTALL.commands
    assert audit.commands in readme_steps("Check")


def test_installing_grants_rings_and_no_more_and_removing_takes_them_back(tmp_path):
    store = Store(tmp_path)
    assert store.grants() == {}
    store.succeed(INSTALL.commands)
    assert store.grants() == {
        RING: {"create", "map", "read", "write"},
        FEATURES: {"sqpoll", "allowed"},
    }
    assert "ringside_io_uring" in store.succeed("semodule -l")
    store.succeed(readme_steps("Remove"))
    assert store.grants() == {}


def test_a_policy_from_before_the_allowed_permission_takes_the_rest(tmp_path):
    store = Store(tmp_path, allowed="")
    store.succeed(INSTALL.commands)
    assert store.grants() == {RING: {"create", "map", "read", "write"}, FEATURES: {"sqpoll"}}


def test_a_policy_without_the_ring_type_refuses_the_module(tmp_path):
    store = Store(tmp_path, ring_type="other_t")
    done = store.run(INSTALL.commands)
    assert done.returncode != 0
    assert "Failed to resolve typeattributeset" in done.stderr
    assert store.grants() == {}


def test_the_steps_refuse_a_permission_that_the_class_lacks(tmp_path):
    store = Store(tmp_path)
    source = tmp_path / "ringside_io_uring.te"
    source.write_text(
        "module ringside_io_uring 1.0;\n"
        "require { type container_t; class io_uring create; }\n"
        "allow container_t self:io_uring create;\n"
    )
    done = store.run(INSTALL.commands.replace("deploy/selinux/", '"$TMPDIR"/'))
    assert done.returncode != 0
    assert "Failed to resolve allow statement" in done.stderr
