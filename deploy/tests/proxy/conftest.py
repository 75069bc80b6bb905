"""One backend under a sub-path, with sign-in by the proxy, for every proxy to stand before."""

import os
import shutil
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from rig import trial
from rig.backend import Backend
from rig.instance import Instance
from rig.otlp import Receiver
from rig.podman import release_cache
from rig.waiting import TIMEOUT_S
from ringside import checkout
from ringside.runner.engine.toolchain_podman import toolchain_podman

from . import proxies


@pytest.fixture(scope="session")
def tls(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("tls")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    request += " -addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem"
    command = [proxies.program("openssl"), *request.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def port():
    with proxies.reserved_port() as reserved:
        yield reserved


@pytest.fixture(scope="session")
def stand_in():
    with proxies.stand_in() as its_port:
        yield its_port


@pytest.fixture(scope="session")
def backend(tmp_path_factory, tls, port):
    folder, toolchain = (
        tmp_path_factory.mktemp("proxied"),
        Path(os.environ["RINGSIDE_TOOLCHAIN_DIR"]),
    )
    (folder / "site/run").mkdir(parents=True)
    (folder / "site/index.html").write_text("home")
    (folder / "site/run/index.html").write_text("run")
    # An engine of the host's stays out of sight, so that no image is left in it.
    (folder / "bin").mkdir()
    for found in filter(None, map(shutil.which, ["newuidmap", "newgidmap", "sleep"])):
        (folder / "bin" / Path(found).name).symlink_to(found)
    environment = {k: v for k, v in os.environ.items() if not k.startswith("RINGSIDE_")} | {
        "PATH": str(folder / "bin"),
        "PYTHONPATH": str(checkout.ROOT / "backend/src"),
        "SSL_CERT_FILE": str(tls / "fullchain.pem"),
    }
    instance = Instance(toolchain_podman(toolchain, folder / "cache"), environment).with_settings(
        port=0,
        data_dir=folder / "data",
        cache_dir=folder / "cache",
        site_dir=folder / "site",
        labs_dir=trial.write_catalogue(folder / "labs"),
        build_dir=trial.build(toolchain, folder / "build"),
        toolchain_dir=toolchain,
        public_url=f"https://localhost:{port}/ringside",
        trusted_proxies="127.0.0.1",
        user_header="X-Remote-User",
        # A keep-alive would push out what a proxy holds back.
        keepalive_s=3600,
    )
    try:
        with Receiver() as otlp:
            grafana_url = f"https://localhost:{port}/grafana"
            linked = instance.with_settings(grafana_url=grafana_url, otlp_endpoint=otlp.url)
            with Backend(linked) as served:
                yield served
    finally:
        release_cache(folder / "cache")


@pytest.fixture
def through(backend, tls, port, stand_in, tmp_path_factory):
    """Starts a proxy on a file's text, and yields a client of it."""

    @contextmanager
    def start(name: str, text: str, ringside: int | None = None):
        ports = {"port": port, "ringside": ringside or httpx.URL(backend.url).port}
        folder = tmp_path_factory.mktemp(name)
        trust = ssl.create_default_context(cafile=tls / "fullchain.pem")
        # From an address of its own, to tell the client from the proxy.
        transport = httpx.HTTPTransport(verify=trust, local_address=proxies.CLIENT)
        with (
            proxies.proxy(name, text, folder, tls, others=stand_in, **ports) as origin,
            httpx.Client(
                base_url=origin, transport=transport, timeout=TIMEOUT_S, trust_env=False
            ) as client,
        ):
            yield client

    return start
