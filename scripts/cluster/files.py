"""The cluster's certificates and configuration."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

NODE = "one-node"
ADDRESS = "10.200.0.1"
API_PORT = 6443
CONTAINERD_SOCKET = "/run/containerd/containerd.sock"
BUSYBOX = "localhost/busybox:test"

CONTAINERD = f"""\
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{BUSYBOX}"
# Without this a pod cannot start where root lacks CAP_SYS_RESOURCE.
restrict_oom_score_adj = true
disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{{plugins}}"
conf_dir = "{{networks}}"
"""
NETWORK = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "plugins": [{"type": "bridge", "ipam": {"type": "host-local", "subnet": "10.201.0.0/24"}}],
}


def write_all(folder: Path, toolchain: Path) -> None:
    for name in ("lib", "log", "networks"):
        (folder / name).mkdir()
    _write_certificates(folder, toolchain / "bin/openssl")
    admin = {"client-certificate": f"{folder}/admin.crt", "client-key": f"{folder}/admin.key"}
    write_kubeconfig(folder / "admin.json", folder, API_PORT, admin)
    (folder / "networks/pods.conflist").write_text(json.dumps(NETWORK))
    containerd = CONTAINERD.format(plugins=toolchain / "lib/cni", networks=folder / "networks")
    (folder / "containerd.toml").write_text(containerd)
    (folder / "kubelet.json").write_text(json.dumps(_kubelet(folder)))


def write_kubeconfig(path: Path, folder: Path, port: int, user: dict[str, str]) -> Path:
    cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": f"{folder}/ca.crt"}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    path.write_text(json.dumps(config))
    return path


def _write_certificates(folder: Path, openssl: Path) -> None:
    """The daemons and the administrator share one identity. Ringside never gets it."""

    def issue(name: str, subject: str, *options: str) -> None:
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        command = [str(openssl), "req", "-x509", *key, *files, "-subj", subject, *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    issue("ca", "/CN=test cluster")
    issue(
        *("admin", "/O=system:masters/CN=admin", "-CA", "ca.crt", "-CAkey", "ca.key"),
        *("-addext", f"subjectAltName=IP:127.0.0.1,IP:{ADDRESS}"),
        *("-addext", "basicConstraints=CA:false"),
    )


def _kubelet(folder: Path) -> dict[str, object]:
    return {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "featureGates": {"KubeletInUserNamespace": True},
        "containerRuntimeEndpoint": f"unix://{CONTAINERD_SOCKET}",
        "cgroupDriver": "cgroupfs",
        "failCgroupV1": False,
        "failSwapOn": False,
        # "static" keeps a CPU back, and a node with two would have no room for a lab.
        "cpuManagerPolicy": "none",
        "containerLogMaxSize": "32Mi",
        "oomScoreAdj": 0,
        "resolvConf": "",
        "makeIPTablesUtilChains": False,
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
        "volumePluginDir": "/var/lib/volume-plugins",
        "tlsCertFile": f"{folder}/admin.crt",
        "tlsPrivateKeyFile": f"{folder}/admin.key",
        "authentication": {"x509": {"clientCAFile": f"{folder}/ca.crt"}},
    }
