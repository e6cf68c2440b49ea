"""The page that a personal invitation opens: consent, then the way to one's own queue."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Response
from fastapi.responses import RedirectResponse

from ccfqa.errors import Wanting
from ccfqa.languages import PIVOT
from ccfqa.recorder.pages import page, sign_in
from ccfqa.stages import people
from ccfqa.stages.build import Build
from ccfqa.standing.board import Volunteer
from ccfqa.studio import screens


def routes(build: Build) -> APIRouter:
    router = APIRouter()

    def show(token: str, status: int = 200) -> Response:
        if not (person := people.holder_of(build.board(), token)):
            return page(build, "message.html", PIVOT, 404, phrase="bad-invitation")
        speaker = person.role == "speaker"
        terms = people.terms(build) if speaker and not people.has_consented(build, person) else None
        response = page(
            build,
            "join.html",
            person.lang if speaker else PIVOT,
            status,
            person=person,
            terms=terms,
            queues=None if terms or not person.accounts else _queues(build, person),
        )
        if speaker:
            people.welcome_back(build, person)
            sign_in(build, response, person, token)
        return response

    @router.get("/join/{token}")
    def invitation(token: str) -> Response:
        return show(token)

    @router.post("/join/{token}")
    def join(token: str, email: Annotated[str, Form()] = "", agree: Annotated[str, Form()] = "") -> Response:
        person = people.holder_of(build.board(), token)
        if not person or "@" not in email:
            return show(token, 400)
        try:
            people.join(build, person, email, agree)
        except Wanting:
            return show(token, 400)
        return RedirectResponse(token, 303)

    return router


def _queues(build: Build, person: Volunteer) -> list[dict[str, str]]:
    projects, studio = build.ledger.note("projects", {}), build.workspace.studio_public_url
    invited = {"token": build.ledger.note("signup")}
    queues = []
    for queue in people.queues_of(person):
        if queue in projects:
            then = {"next": f"/projects/{projects[queue]}/data?labeling=1"}
            queues.append(
                {
                    "title": screens.title(queue, build.settings),
                    "signup": f"{studio}/user/signup/?{urlencode(invited | then)}",
                    "login": f"{studio}/user/login/?{urlencode(then)}",
                }
            )
    return queues
