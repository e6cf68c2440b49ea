"""Pages in the speaker's language, and the sign-in that says who is speaking."""

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from ccfqa.phrases import phrases
from ccfqa.stages import people
from ccfqa.stages.build import Build
from ccfqa.standing.board import Volunteer

SIGNED_IN_SECONDS = 180 * 86400
_templates = Environment(loader=PackageLoader("ccfqa.recorder"), autoescape=True, undefined=StrictUndefined)


def page(build: Build, name: str, lang: str, status: int = 200, **values: object) -> HTMLResponse:
    tag = build.settings.known_languages[lang].tag
    return HTMLResponse(_templates.get_template(name).render(say=phrases(lang), tag=tag, **values), status)


def _cookie(build: Build, lang: str) -> str:
    """Cookies ignore ports, so two workspaces on one host need different names."""
    return f"ccfqa-{build.id}-{lang}"


def sign_in(build: Build, response: Response, speaker: Volunteer, token: str) -> None:
    secure = build.workspace.recorder_url.startswith("https:")
    response.set_cookie(_cookie(build, speaker.lang), token, SIGNED_IN_SECONDS, httponly=True, secure=secure)


def signed_in(build: Build, request: Request, lang: str) -> Volunteer | None:
    person = people.holder_of(build.board(), request.cookies.get(_cookie(build, lang), ""))
    return person if person and person.role == "speaker" and person.lang == lang else None
