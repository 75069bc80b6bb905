"""An installation on the test cluster, under the shipped role."""

import dataclasses
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from cluster.deployed import LABS, Cluster
from cluster.files import API_PORT
from rig.instance import Instance
from rig.relay import Relay
from ringside.runner.engine.hardening import INSTALLATION_LABEL
from ringside.runner.kubernetes.pod_state import is_over
from ringside.runner.kubernetes.profiles import oci_profile


@dataclasses.dataclass(frozen=True)
class ClusterInstance(Instance):
    cluster: Cluster | None = None

    @property
    def kind(self) -> str:
        return "kubernetes"

    def with_settings(self, **settings: object) -> Self:
        """Also does the operator's part: a new build is pushed, and a new profile delivered."""
        if build_dir := settings.get("build_dir"):
            settings["kubernetes_image"] = self.cluster.lab_image(Path(build_dir))
        changed = super().with_settings(**settings)
        if "labs_dir" in settings:
            profile = oci_profile(changed.settings.seccomp_profile, [])
            if not (path := self.cluster.profiles / profile.name).exists():
                path.write_text(profile.text)
        return changed

    def objects(self, kinds: str) -> list[dict]:
        selector = f"--selector={INSTALLATION_LABEL}={self.installation.id}"
        return self.cluster.node.items(kinds, LABS, selector)

    def containers(self) -> list[str]:
        """Its Jobs, and any pod that runs on without one. An ended pod may take a moment to go."""
        found = [o for o in self.objects("jobs,pods") if o["kind"] == "Job" or not is_over(o)]
        return sorted({each["metadata"]["labels"]["ringside.job"] for each in found})

    def kill_containers(self) -> None:
        for pod in self.objects("pods"):
            if not is_over(pod):
                (status,) = pod["status"]["containerStatuses"]
                task = status["containerID"].removeprefix("containerd://")
                self.cluster.node.ctr("tasks", "kill", "--signal=KILL", task)

    def image_ids(self) -> str:
        return self.cluster.node.ctr("images", "list")


@contextmanager
def way_in(cluster: Cluster, port: int = 0) -> Iterator[tuple[Relay, int]]:
    """A port on the host's loopback that leads to the API server."""

    def connect() -> socket.socket:
        with cluster.node.network():
            return socket.create_connection(("127.0.0.1", API_PORT))

    listener = socket.create_server(("127.0.0.1", port))
    with Relay(listener, connect) as relay:
        yield relay, listener.getsockname()[1]
