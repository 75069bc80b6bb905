"""An installation that belongs to a new, ordinary account."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from record import as_user
from rig.instance import Instance
from rig.podman import release_cache
from ringside import checkout

needs_account = pytest.mark.skipif(
    os.geteuid() != 0 or not shutil.which("newuidmap"),
    reason="making an account needs root, and rootless containers need uidmap",
)


@contextmanager
def account_for(instance: Instance) -> Iterator[Callable[..., Instance]]:
    """Yields a function from `as_user` options to the account's installation."""
    with tempfile.TemporaryDirectory(prefix="ringside-account-") as folder:
        os.chown(folder, as_user.UID, as_user.UID)
        # Longer than a socket's path may be, and with a space.
        cache_dir = Path(folder, "a long name " * 10, "cache")
        settings = instance.settings
        needed = [checkout.ROOT, settings.toolchain_dir, sys.prefix, sys.base_prefix]
        needed += [settings.labs_dir, settings.build_dir, instance.environment["PATH"]]
        environment = as_user.without_session(instance.environment)

        def as_account(*options: str) -> Instance:
            launcher = as_user.launcher(needed, *options)
            return Instance(
                instance.engine, environment | {"HOME": folder}, launcher
            ).with_settings(
                runner="auto", data_dir=Path(folder, "data"), cache_dir=cache_dir, site_dir=folder
            )

        yield as_account
        release_cache(cache_dir)
