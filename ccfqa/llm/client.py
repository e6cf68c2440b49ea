"""Structured replies, each kept as it arrives so that none is paid for twice."""

from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from pydantic import BaseModel, ValidationError

from ccfqa.files import digest
from ccfqa.llm.engine import Engine
from ccfqa.llm.replies import Replies, Reply
from ccfqa.llm.request import Failure, Request
from ccfqa.llm.server import Server
from ccfqa.settings import LlmSettings, Model

R = TypeVar("R", bound=BaseModel)


class Ping(BaseModel):
    ok: bool


PING = Request("ping", "Reply with ok set to true.", {}, Ping)


class Llm:
    def __init__(self, server: Server, model: Model, settings: LlmSettings, replies: Replies) -> None:
        self.model = model
        self.replies = replies
        self._engine = Engine(server, model, settings, replies.usage().dollars, PING.body())

    def ask(self, requests: Sequence[Request[R]]) -> list[R | Failure]:
        """A reply or a failure for each request. What concerns them all is raised."""
        bodies = [self._engine.body(request.body()) for request in requests]
        keys = [digest(body) for body in bodies]
        outcomes: dict[str, Reply | Failure] = {
            key: reply for key in keys if (reply := self.replies.get(key))
        }

        def keep(key: str, outcome: Reply | Failure) -> None:
            outcomes[key] = outcome
            if isinstance(outcome, Reply):
                self.replies.put(key, outcome)

        if due := {key: body for key, body in zip(keys, bodies, strict=True) if key not in outcomes}:
            self._engine.run(due.items(), keep)
        return [_parse(request, outcomes[key]) for request, key in zip(requests, keys, strict=True)]

    def estimate(self, request: Request[Any], output_tokens: int) -> float:
        """Dollars, at three bytes a token."""
        return self._engine.price(len(msgspec.json.encode(request.body())) // 3, output_tokens)


def _parse(request: Request[R], reply: Reply | Failure) -> R | Failure:
    if isinstance(reply, Failure):
        return reply
    if reply.failure:
        return Failure(reply.failure)
    try:
        return request.reply.model_validate_json(reply.content)
    except ValidationError:
        return Failure("the reply does not follow the schema")
