"""The students and the instructor of a class, as clients of one backend."""

import secrets

import httpx

from rig.backend import Backend

CODE = "Ring 2027 autumn"


def refusal(response: httpx.Response) -> tuple[int, str]:
    return response.status_code, response.json()["error"]["code"]


class Person:
    def __init__(self, backend: Backend, token: str | None = None, headers=None) -> None:
        self.backend, self.token = backend, token
        self.headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})

    def get(self, path: str) -> httpx.Response:
        return self.backend.api.get(path, headers=self.headers)

    def post(self, path: str, **body) -> httpx.Response:
        return self.backend.api.post(path, json=body, headers=self.headers)

    def ask(self, *, fresh: bool = False, priority: bool = False, **params) -> httpx.Response:
        return self.post("/runs", lab="trial", params=params, fresh=fresh, priority=priority)

    def submit(self, **request) -> dict:
        response = self.ask(**request)
        assert response.status_code == 202, response.text
        return response.json()

    def cancel(self, run: dict) -> dict:
        """With no token."""
        return self.post(f"/runs/{run['id']}/cancel").raise_for_status().json()

    def runs(self, query: str = "") -> list[dict]:
        return self.get(f"/runs?{query}").raise_for_status().json()["runs"]


class Instructor(Person):
    def __init__(self, backend: Backend) -> None:
        super().__init__(backend, backend.instance.installation.instructor_secret())

    def pause(self, paused: bool = True) -> None:
        self.post("/class/pause", paused=paused).raise_for_status()

    def queue(self) -> list[dict]:
        return self.get("/class/queue").raise_for_status().json()["runs"]

    def line(self) -> list[str]:
        return [run["id"] for run in self.queue()]

    def names(self) -> list[str]:
        return [student["name"] for student in self.get("/class/students").json()["students"]]

    def clear(self) -> None:
        for run_id in reversed(self.line()):
            self.post(f"/runs/{run_id}/cancel").raise_for_status()
        ids = [student["id"] for student in self.get("/class/students").json()["students"]]
        self.post("/class/students/remove", ids=ids).raise_for_status()


def join(backend: Backend, name: str = "Student") -> Person:
    response = Person(backend).post("/class/join", code=CODE, name=name)
    return Person(backend, response.raise_for_status().json()["token"])


def reader(backend: Backend, address: str | None = None) -> Person:
    """A browser in no class. Its `address` counts if the backend trusts loopback as a proxy."""
    forwarded = {"X-Forwarded-For": address} if address else {}
    return Person(backend, headers={"Ringside-Reader": secrets.token_hex(16)} | forwarded)
