"""Signed links into the recorder. Each is good for one purpose only."""

from typing import Any, Literal

from itsdangerous import BadSignature, URLSafeSerializer

from ccfqa.workspace import Workspace

Purpose = Literal["record", "play"]


def link(workspace: Workspace, purpose: Purpose, *subject: int | str) -> str:
    token = URLSafeSerializer(workspace.keys.signing, purpose).dumps(subject)
    return f"{workspace.recorder_url}/{purpose}/{token}"


def subject_of(workspace: Workspace, purpose: Purpose, token: str) -> list[Any] | None:
    try:
        return list(URLSafeSerializer(workspace.keys.signing, purpose).loads(token))
    except BadSignature:
        return None
