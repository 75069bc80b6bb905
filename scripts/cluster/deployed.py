"""The test cluster with deploy/kubernetes applied, as an operator would apply it."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cluster import files
from cluster.node import SYSTEM_PATH, Node, running_node
from ringside import checkout
from ringside.runner.engine.client import Engine

BASE = checkout.ROOT / "deploy/kubernetes"
LABS = "--namespace=ringside-labs"
BUSYBOX_RECIPE = """\
FROM scratch
COPY bin/ /bin/
ENV PATH=/bin
CMD ["sleep", "2147483647"]
"""


@dataclass
class Cluster:
    node: Node
    builder: Engine
    token: str = ""
    _images: set[str] = field(default_factory=set)

    @property
    def profiles(self) -> Path:
        return self.node.folder / "lib/kubelet/seccomp/ringside"

    def kubeconfig(self, port: int = files.API_PORT) -> Path:
        """For the backend's service account."""
        folder = self.node.folder
        return files.write_kubeconfig(folder / f"{port}.json", folder, port, {"token": self.token})

    def lab_image(self, build_dir: Path) -> str:
        """Puts a build's image on the node, in place of a registry, and names it."""
        name = f"localhost/ringside-lab:{hashlib.sha256(bytes(build_dir)).hexdigest()[:12]}"
        self.load_image(name, build_dir / "image")
        return name

    def load_image(self, name: str, context: Path) -> None:
        if name in self._images:
            return
        with tempfile.TemporaryDirectory(dir=self.node.folder) as folder:
            self._ask_builder("build", *self.builder.build_flags, f"--tag={name}", str(context))
            self._ask_builder(
                "save", *self.builder.build_flags, f"--output={folder}/image.tar", name
            )
            self._ask_builder("rmi", name)
            self.node.ctr("images", "import", f"{folder}/image.tar")
        self._images.add(name)

    def _ask_builder(self, *arguments: str) -> None:
        environment = {**os.environ, **self.builder.environment}
        command = [self.builder.program, *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(done.stderr)


@contextmanager
def deployed_cluster(toolchain: Path, builder: Engine) -> Iterator[Cluster]:
    """The backend and LGTM never start here: no volume can be bound for them."""
    with running_node(toolchain) as node:
        cluster = Cluster(node, builder)
        cluster.load_image(files.BUSYBOX, _busybox(node.folder / "busybox"))
        overlay = node.folder / "overlay"
        overlay.mkdir()
        name, tag = files.BUSYBOX.split(":")
        images = [{"name": "busybox", "newName": name, "newTag": tag}]
        kustomization = {"resources": [os.path.relpath(BASE, overlay)], "images": images}
        (overlay / "kustomization.yaml").write_text(json.dumps(kustomization))
        node.kubectl("apply", "--validate=strict", "--warnings-as-errors", "--kustomize", overlay)
        cluster.token = node.kubectl(
            "create", "token", "ringside", "--namespace=ringside", "--duration=12h"
        ).strip()
        wanted = [cluster.profiles / path.name for path in BASE.glob("nodes/profiles/*.json")]
        node.until(lambda: all(path.exists() for path in wanted), "the seccomp profiles")
        node.until(lambda: _admits_pods(node), "a namespace ready for pods")
        yield cluster


def _admits_pods(node: Node) -> bool:
    counted = all(quota["status"] for quota in node.items("resourcequotas", LABS))
    untainted = not any(each["spec"].get("taints") for each in node.items("nodes"))
    return counted and untainted and bool(node.items("serviceaccounts", LABS))


def _busybox(context: Path) -> Path:
    """The host's static busybox, which also serves as each pod's pause process."""
    (context / "bin").mkdir(parents=True)
    shutil.copy(shutil.which("busybox", path=SYSTEM_PATH) or "", context / "bin")
    for name in ("sh", "cp", "mv", "sleep"):
        (context / "bin" / name).symlink_to("busybox")
    (context / "Containerfile").write_text(BUSYBOX_RECIPE)
    return context
