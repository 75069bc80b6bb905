"""What a pod's status means for its run."""

from dataclasses import dataclass

from ringside.runner.base import Exit, RunnerFault
from ringside.runner.kubernetes.api import quoted
from ringside.runs import JsonObject

NO_IMAGE = {"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}
NOT_STARTED = {
    "CreateContainerError",
    "CreateContainerConfigError",
    "RunContainerError",
    "StartError",
    "ContainerCannotRun",
}


@dataclass(frozen=True)
class PodState:
    """How far a run's pod has got. `obstacle` is why its container has not started."""

    pod: str | None = None
    node: str | None = None
    image_id: str = ""
    started: bool = False
    exit: Exit | None = None
    obstacle: str | None = None


def evicted(why: str) -> RunnerFault:
    return RunnerFault(f"Kubernetes ended this run's pod ({why}). Run it again.", "evicted")


def is_over(pod: JsonObject) -> bool:
    """True once it holds no cores and never will."""
    return pod["status"].get("phase") in ("Succeeded", "Failed") or "terminated" in _state(pod)


def state_of(pod: JsonObject) -> PodState:
    """Raises RunnerFault if the cluster has ended the pod, or will never start it."""
    state, container = _state(pod), _container(pod)
    ended = state.get("terminated")
    # A lab that finished has its result, whatever then becomes of its pod.
    if not (ended and ended["exitCode"] == 0):
        _check_left_alone(pod)
        _check_can_start(pod, ended or state.get("waiting", {}))
    scheduled = _condition(pod, "PodScheduled")
    return PodState(
        pod=pod["metadata"]["name"],
        node=pod["spec"].get("nodeName"),
        image_id=container.get("imageID", ""),
        started="running" in state or ended is not None,
        exit=Exit(ended["exitCode"], ended.get("reason") == "OOMKilled") if ended else None,
        obstacle=_words(scheduled) if scheduled.get("status") == "False" else None,
    )


def _check_left_alone(pod: JsonObject) -> None:
    disruption = _condition(pod, "DisruptionTarget")
    if disruption.get("status") == "True":
        raise evicted(_words(disruption))
    if pod["status"].get("reason") == "Evicted":
        raise evicted(_words(pod["status"]))
    if pod["metadata"].get("deletionTimestamp"):
        raise evicted("it was deleted")
    if _state(pod).get("terminated", {}).get("reason") == "ContainerStatusUnknown":
        raise evicted("its node lost the container")


def _check_can_start(pod: JsonObject, state: JsonObject) -> None:
    node = f"The node {pod['spec'].get('nodeName')}"
    if state.get("reason") in NO_IMAGE:
        raise RunnerFault(
            f"{node} cannot get the lab's image ({_words(state)}): push it, or correct "
            "RINGSIDE_KUBERNETES_IMAGE.",
            "no_image",
        )
    if state.get("reason") in NOT_STARTED and "seccomp" in state.get("message", "").lower():
        raise RunnerFault(
            f"{node} cannot load the lab's seccomp profile ({_words(state)}): apply this "
            "version's deploy/kubernetes, which delivers it.",
            "no_profile",
        )
    if state.get("reason") in NOT_STARTED:
        raise RunnerFault(f"{node} could not start the lab ({_words(state)}).")
    if pod["status"].get("phase") == "Failed" and "exitCode" not in state:
        raise RunnerFault(f"{node} turned the pod away ({_words(pod['status'])}).", "unschedulable")


def _container(pod: JsonObject) -> JsonObject:
    """Not simply the first: a mesh or a policy may have added its own."""
    statuses = pod["status"].get("containerStatuses", [])
    return next((status for status in statuses if status["name"] == "lab"), {})


def _state(pod: JsonObject) -> JsonObject:
    return dict(_container(pod).get("state", {}))


def _condition(pod: JsonObject, kind: str) -> JsonObject:
    return next((each for each in pod["status"].get("conditions", []) if each["type"] == kind), {})


def _words(part: JsonObject) -> str:
    return quoted(part.get("message") or part.get("reason") or "no reason given")
