"""The links that sign a person in. Browsers never send a fragment, so no proxy logs one."""

from pydantic import BaseModel

from ringside.storage.enrolment import Enrolment


class LinkedStudent(BaseModel):
    id: int
    name: str
    login: str | None
    link: str


def student_link(site_url: str, token: str) -> str:
    return f"{site_url}/me/#student={token}"


def assistant_link(site_url: str, token: str) -> str:
    return f"{site_url}/class/#secret={token}"


def whole_roster(enrolment: Enrolment, site_url: str) -> list[LinkedStudent]:
    return [
        LinkedStudent(
            id=x.id, name=x.name, login=x.login, link=student_link(site_url, x.link_token)
        )
        for x in enrolment.everyone()
        if x.cells is not None and x.link_token
    ]
