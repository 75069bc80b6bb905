"""`ringside export`: the files that a cluster needs in order to run the labs."""

import shutil
from pathlib import Path

from ringside.catalogue.loading import load_catalogue
from ringside.cli.exit_codes import ExitCode
from ringside.config.settings import Settings
from ringside.errors import HostProblem, StartError
from ringside.runner.base import RunnerFault
from ringside.runner.engine.image import staged_image
from ringside.runner.kubernetes.hardening import distinct_permissions
from ringside.runner.kubernetes.profiles import oci_profile

KUSTOMIZATION = """\
# Written by `ringside export profiles`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: seccomp-profiles
    files:
"""


def export(settings: Settings, what: str, folder: Path) -> ExitCode:
    try:
        if folder.exists() and any(folder.iterdir()):
            raise StartError(f"{folder} is not empty: remove it, or name a new folder.")
        if what == "image":
            context = staged_image(settings.build_dir, "").context
            shutil.copytree(context, folder, dirs_exist_ok=True)
        else:
            _write_profiles(settings, folder)
    except (HostProblem, RunnerFault) as problem:
        raise StartError(str(problem)) from None
    except OSError as error:
        raise StartError(f"Cannot write to {folder} ({error.strerror or error}).") from None
    return ExitCode.OK


def _write_profiles(settings: Settings, folder: Path) -> None:
    profiles = {
        whose: oci_profile(settings.seccomp_profile, allows.syscalls)
        for whose, allows in distinct_permissions(load_catalogue(settings.labs_dir)).items()
    }
    folder.mkdir(parents=True, exist_ok=True)
    listing = ""
    for whose, profile in profiles.items():
        (folder / profile.name).write_text(profile.text)
        listing += f"      - {profile.name} # {whose}\n"
    (folder / "kustomization.yaml").write_text(KUSTOMIZATION + listing)
