"""Recording one cell, and playing a take to a listener."""

import logging
import time
from collections import defaultdict, deque
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from ccfqa import links
from ccfqa.languages import PIVOT
from ccfqa.ledger.facts import Hearing
from ccfqa.recorder.pages import page, signed_in
from ccfqa.records import Fault
from ccfqa.speech import audio
from ccfqa.stages import takes
from ccfqa.stages.build import Build
from ccfqa.stages.takes import Refused
from ccfqa.standing.board import Volunteer
from ccfqa.standing.item import Cell
from ccfqa.text.marks import mark_words

log = logging.getLogger(__name__)

MAX_UPLOAD_BYTES = 20_000_000
UPLOADS_A_MINUTE = 120
STATUS = {"sign-in": 401, "no-consent": 403, "too-long": 413, "broken": 422, "too-fast": 429}


def routes(build: Build) -> APIRouter:
    router = APIRouter()
    recent: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=UPLOADS_A_MINUTE))

    def opened(request: Request, token: str) -> tuple[Volunteer, int, str]:
        """The link says what is read. Only the sign-in says who reads it."""
        if not (subject := links.subject_of(build.workspace, "record", token)):
            raise Refused("outdated", "This link is not one of this recorder's.")
        item, lang, script = subject
        speaker = signed_in(build, request, lang)
        # The header stops a form on another site, and a take left in the browser by somebody else.
        if not speaker or (request.method == "POST" and request.headers.get("x-speaker") != speaker.name):
            raise Refused("sign-in", "Open your invitation link in this browser first.")
        return speaker, item, script

    def cell_of(request: Request, token: str) -> Cell:
        return takes.cell_to_record(build, build.board(), *opened(request, token))

    @router.get("/record/{token}")
    def recorder(request: Request, token: str) -> Response:
        _, lang, _ = links.subject_of(build.workspace, "record", token) or (0, PIVOT, "")
        try:
            cell = cell_of(request, token)
        except Refused as refusal:
            return page(build, "message.html", lang, STATUS.get(refusal.phrase, 409), phrase=refusal.phrase)
        speaker, _, _ = opened(request, token)
        return page(build, "record.html", lang, cell=cell, speaker=speaker.name, state=_state(cell))

    @router.get("/record/{token}/state")
    def state(request: Request, token: str) -> dict[str, Any]:
        return _state(cell_of(request, token))

    @router.post("/record/{token}/takes")
    async def upload(request: Request, token: str) -> dict[str, Any]:
        speaker, item, script = await run_in_threadpool(opened, request, token)
        times = recent[speaker.name]
        if len(times) == UPLOADS_A_MINUTE and time.monotonic() - times[0] < 60:
            raise Refused("too-fast", f"A speaker is limited to {UPLOADS_A_MINUTE} takes a minute.")
        times.append(time.monotonic())
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_UPLOAD_BYTES:
                raise Refused(Fault.TOO_LONG, f"A take is limited to {MAX_UPLOAD_BYTES // 10**6} MB.")
        try:
            fault = await run_in_threadpool(takes.receive, build, speaker, item, script, bytes(content))
        except audio.Unreadable as error:
            raise Refused(error.fault, str(error)) from error
        return {"phrase": fault or "saved", "good": not fault, "pending": not fault}

    @router.post("/record/{token}/report")
    def report(request: Request, token: str, note: Annotated[str, Form()] = "") -> dict[str, Any]:
        takes.report(build, *opened(request, token), note)
        return {"phrase": "reported", "good": True}

    @router.get("/play/{token}")
    def play(token: str) -> Response:
        (take,) = links.subject_of(build.workspace, "play", token) or [None]
        for hearing in build.ledger.read(Hearing, "take = ?", take):
            if (path := build.workspace.recordings / hearing.path).is_file():
                return FileResponse(path, media_type="audio/wav")
        raise HTTPException(404, "There is no such recording.")

    return router


def _state(cell: Cell) -> dict[str, Any]:
    """What to tell the speaker about the cell's newest take."""
    if cell.step != "record":
        phrase = {"gate": "saved", "listen": "to-listener"}.get(cell.step, "passed")
        return {"phrase": phrase, "good": True, "pending": cell.step == "gate"}
    if cell.ruling:
        return {"phrase": "by-listener", "good": False, "detail": cell.ruling.note}
    if cell.hearing and cell.fault and cell.text:
        evidence = cell.hearing.evidence.recognised
        marks = mark_words(cell.text.wording.question, (each.wanted for each in evidence.differences))
        return {"phrase": cell.fault, "good": False, "heard": evidence.transcript, "marks": marks}
    submitted = any(decision.choice == "submit" for decision in cell.recording_answers())
    return {"phrase": "no-take", "good": False} if submitted else {"phrase": "ready"}
