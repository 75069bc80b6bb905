"""The instructor's side of a rehearsal: checking that it can begin, and clearing up after it.

All of it goes straight to the backend, so the instructor's secret never leaves this machine.
"""

from collections.abc import Collection, Iterable
from contextlib import aclosing
from itertools import batched
from typing import Any

from ringside.catalogue.loading import Catalogue
from ringside.catalogue.manifest import Manifest
from ringside.cli.rehearsal.connection import Connection, TransportError
from ringside.cli.rehearsal.student import JoinTarget, Refused, RunTicket
from ringside.errors import Refusal, StartError
from ringside.installation import Installation

MAX_IDS_PER_REMOVAL = 1000


class InstructorClient:
    """Calls the API as the instructor, over the backend's own address."""

    def __init__(self, installation: Installation) -> None:
        holder = None if installation.try_lock() else installation.holder()
        if not (holder and holder.api_url):
            raise StartError(
                f"No backend is serving {installation.data_dir}: run `ringside start` first, "
                "as the same user and with the same settings."
            )
        self.api_url = holder.api_url
        self._secret = installation.instructor_secret()
        self._connection = Connection(self.api_url, self._secret)

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def choose_lab(self, lab_id: str | None) -> Manifest:
        """As the course offers it, with the course's presets."""
        listed = (await self._ask("GET", "/labs"))["labs"]
        reasons = {lab["id"]: lab["reason"] for lab in listed}
        manifests = [{k: v for k, v in lab.items() if k in Manifest.model_fields} for lab in listed]
        labs = Catalogue([Manifest.model_validate(each, strict=False) for each in manifests])
        lab = labs.find(
            min(reasons, key=lambda each: bool(reasons[each])) if lab_id is None else lab_id
        )
        if reasons[lab.id]:
            raise Refusal(503, "unsupported_host", reasons[lab.id])
        return lab

    async def join_target(self, api_url: str, code: str | None) -> JoinTarget:
        state = await self._ask("GET", "/class")
        if state["paused"]:
            raise StartError("The queue is paused: resume it on the instructor's page first.")
        if state["mode"] == "code" and code:
            return JoinTarget(api_url, code=code)
        return JoinTarget(self.api_url, secret=self._secret)

    async def require_ours(self, api_url: str, name: str) -> None:
        """Only this installation knows a student who has just joined it."""
        student = await self._ask("POST", "/class/join", {"code": "", "name": name})
        problem = None
        try:
            async with aclosing(Connection(api_url, student["token"])) as connection:
                answer = await connection.request("GET", "/class")
            if answer.status != 200:
                problem = f"it answered {answer.status}"
            elif answer.json() != await self._as_seen_by(student["token"]):
                problem = "it does not know this class's students"
        except TransportError as error:
            problem = str(error)
        finally:
            await self._ask("POST", "/class/students/remove", {"ids": [student["id"]]})
        if problem:
            raise StartError(
                f"{api_url} does not lead to this installation ({problem}): check "
                "RINGSIDE_PUBLIC_URL, or leave out --public if the proxy asks for a sign-in."
            )

    async def withdraw(self, tickets: Iterable[RunTicket]) -> None:
        """By each student's own token, so a run goes on for any real student who shares it."""
        async with aclosing(Connection(self.api_url)) as nobody:
            for ticket in tickets:
                body = {"cancel_token": ticket.cancel_token}
                await self._ask("POST", f"/runs/{ticket.run_id}/cancel", body, nobody)

    async def remove_students(self, names: Collection[str]) -> None:
        """By name, since the answer to a join may have been lost, and the id with it."""
        roster = (await self._ask("GET", "/class/students"))["students"]
        ids = [student["id"] for student in roster if student["name"] in names]
        for some in batched(ids, MAX_IDS_PER_REMOVAL, strict=False):
            await self._ask("POST", "/class/students/remove", {"ids": some})

    async def _as_seen_by(self, token: str) -> Any:
        async with aclosing(Connection(self.api_url, token)) as student:
            return await self._ask("GET", "/class", None, student)

    async def _ask(
        self, method: str, path: str, body: object = None, over: Connection | None = None
    ) -> Any:
        try:
            answer = await (over or self._connection).request(method, path, body)
            if answer.status != 200:
                raise StartError(f"The backend refused {method} {path}. {Refused(answer)}")
            return answer.json()
        except TransportError as error:
            raise StartError(f"Lost the backend at {self.api_url} ({error}).") from None
