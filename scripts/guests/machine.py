"""A running guest, and a real login on it.

The guest has no network device. QEMU is ssh's proxy command, with a serial port on its standard
streams, so the guest ends with the login. Every command and forwarded port shares that connection.
"""

from __future__ import annotations

import shlex
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

USER = "reader"
MEMORY = "3G"
# Emulation on a busy host is slow, and no test asserts on speed.
TIMEOUT_S = 600
POLL_S = 0.5
KERNEL_OPTIONS = (
    "root=/dev/vda rw console=ttyS0 panic=-1 quiet "
    # These only save emulation time. With random addresses, QEMU would translate a program anew
    # for each process.
    "mitigations=off init_on_alloc=0 nowatchdog tsc=reliable norandmaps"
)
SSH_OPTIONS = (
    "BatchMode=yes",
    "StrictHostKeyChecking=no",
    "UserKnownHostsFile=/dev/null",
    "StreamLocalBindUnlink=yes",
)


class GuestError(Exception):
    """The guest did not boot, or a command in it failed."""


class Guest:
    """`system` holds the kernel and the root disk. `disks` become /dev/vdb onwards, read-only."""

    def __init__(self, system: Path, disks: Sequence[Path], folder: Path, cpus: int) -> None:
        self._system = system
        self._disks = disks
        self._folder = folder
        self._cpus = cpus
        self._login: subprocess.Popen[bytes] | None = None
        # What the guest writes goes here, and lasts from one boot to the next.
        overlay = ["-f", "qcow2", "-F", "raw", "-b", system / "root.img", folder / "root.qcow2"]
        subprocess.run(["qemu-img", "create", "-q", *map(str, overlay)], check=True)

    def boot(self) -> None:
        proxy = shlex.join(self._qemu()).replace("%", "%%")
        options = [f"-o{option}" for option in (*SSH_OPTIONS, f"ProxyCommand={proxy}")]
        with (self._folder / "login.log").open("w") as log:
            command = self._ssh("-M", "-N", *options)
            self._login = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
        give_up_at_s = time.monotonic() + TIMEOUT_S
        while not (self._folder / "control").exists():
            if self._login.poll() is not None or time.monotonic() > give_up_at_s:
                logs = (path.read_text(errors="replace") for path in self._folder.glob("*.log"))
                raise GuestError("The guest gave no login.\n" + "\n".join(logs))
            time.sleep(POLL_S)

    def reboot(self) -> None:
        assert self._login
        with suppress(GuestError):  # The connection may close before the command returns.
            self.sh("sudo systemctl poweroff")
        self._login.wait(TIMEOUT_S)
        self.boot()

    def close(self) -> None:
        if self._login:
            self._login.terminate()
            self._login.wait(TIMEOUT_S)

    def command(self, script: str) -> list[str]:
        """What runs a script in the login's session, and stops at its first failure."""
        return [*self._ssh(), f"bash -ec {shlex.quote(script)}"]

    def sh(self, script: str, *, timeout_s: float = TIMEOUT_S) -> str:
        """Returns the script's standard output."""
        done = subprocess.run(
            self.command(script),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout_s,
            check=False,
        )
        if done.returncode != 0:
            raise GuestError(
                f"{script}\nexited with {done.returncode}:\n{done.stdout}{done.stderr}"
            )
        return done.stdout

    def forward(self, port: int) -> Path:
        """A socket here that leads to a port on the guest's loopback, until the guest stops."""
        socket = self._folder / f"port-{port}"
        subprocess.run(self._ssh("-Oforward", f"-L{socket}:127.0.0.1:{port}"), check=True)
        return socket

    def _ssh(self, *options: str) -> list[str]:
        return ["ssh", "-F/dev/null", f"-S{self._folder / 'control'}", *options, f"{USER}@guest"]

    def _qemu(self) -> list[str]:
        drives = [f"file={self._folder / 'root.qcow2'},cache=unsafe"]
        drives += [f"file={disk},format=raw,readonly=on" for disk in self._disks]
        # Never KVM: inside another virtual machine, it may open and then run nothing.
        return [
            *("qemu-system-x86_64", "-accel", "tcg,thread=multi", "-cpu", "Nehalem"),
            *("-smp", str(self._cpus), "-m", MEMORY),
            *("-nodefaults", "-display", "none", "-nic", "none", "-no-reboot"),
            *("-kernel", str(self._system / "vmlinuz"), "-append", KERNEL_OPTIONS),
            *("-initrd", str(self._system / "initrd.img")),
            *(word for drive in drives for word in ("-drive", f"{drive},if=virtio")),
            *("-serial", f"file:{self._folder / 'console.log'}", "-device", "virtio-rng-pci"),
            *("-chardev", "stdio,id=login,signal=off", "-device", "virtio-serial-pci"),
            *("-device", "virtserialport,chardev=login,name=login"),
        ]
