"""Asks many requests at once, within a budget, and keeps each reply as it arrives."""

import asyncio
import json
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import openai
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, ValidationError

from ccfqa.errors import CcfqaError, Outage
from ccfqa.files import digest
from ccfqa.llm.replies import Replies, Reply
from ccfqa.llm.request import Failure, Request
from ccfqa.llm.server import Server, complete, fatal
from ccfqa.settings import LlmSettings, Model

R = TypeVar("R", bound=BaseModel)

ATTEMPTS = 3
RATE_LIMITED_ATTEMPTS = 10
BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 120


class Ping(BaseModel):
    ok: bool


PING = Request("ping", "Reply with ok set to true.", {}, Ping)


class Llm:
    def __init__(self, server: Server, model: Model, settings: LlmSettings, replies: Replies) -> None:
        self.server = server
        self.model = model
        self.settings = settings
        self.replies = replies
        # Spent, or set aside for requests in flight.
        self._committed = replies.usage().dollars

    def ask(self, requests: Sequence[Request[R]]) -> list[R | Failure]:
        """A reply or a failure for each request. What concerns them all is raised, once none is in flight."""
        bodies = [self._body(request) for request in requests]
        keys = [digest(body) for body in bodies]
        replies = {key: reply for key in keys if (reply := self.replies.get(key))}
        if due := {key: body for key, body in zip(keys, bodies, strict=True) if key not in replies}:
            complete(self._fetch_all(iter(due.items()), replies))
        return [_parse(request, replies[key]) for request, key in zip(requests, keys, strict=True)]

    def estimate(self, request: Request[Any], output_tokens: int) -> float:
        """Dollars, at three bytes a token."""
        return self._price(_size(request.body()) // 3, output_tokens)

    def _body(self, request: Request[Any]) -> dict[str, Any]:
        return {**self.model.parameters, **request.body(), "model": self.model.name}

    def _price(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.model.input_price + output_tokens * self.model.output_price) / 1e6

    async def _fetch_all(self, due: Iterator[tuple[str, dict[str, Any]]], replies: dict[str, Reply]) -> None:
        stops: list[Exception] = []

        async def work(client: openai.AsyncOpenAI) -> None:
            for key, body in due:
                if stops:
                    return
                try:
                    replies[key] = await self._fetch(client, key, body)
                except Exception as error:
                    stops.append(error)

        async with self.server.connect(self.settings.timeout) as client:
            await asyncio.gather(*(work(client) for _ in range(self.settings.concurrency)))
        if stops:
            raise next((stop for stop in stops if not isinstance(stop, Outage)), stops[0])

    async def _fetch(self, client: openai.AsyncOpenAI, key: str, body: dict[str, Any]) -> Reply:
        most = self._price(_size(body) // 2, body.get("max_completion_tokens") or body.get("max_tokens") or 0)
        if self._committed + most > self.settings.budget:
            raise CcfqaError(
                f"The LLM budget of ${self.settings.budget:g} is used up. Every reply so far is kept: "
                "raise llm.budget in ccfqa.toml and run again."
            )
        self._committed += most
        try:
            reply = self._reply(await self._complete(client, body))
        except openai.APIError as error:
            await self._blame_the_request(client)
            return Reply("", self.server.describe(error), self.model.name, 0, 0, 0)
        finally:
            self._committed -= most
        self._committed += reply.dollars
        self.replies.put(key, reply)
        return reply

    async def _blame_the_request(self, client: openai.AsyncOpenAI) -> None:
        """A request is at fault only if the server can answer a trivial one."""
        try:
            await self._complete(client, self._body(PING))
        except openai.BadRequestError as error:
            raise CcfqaError(
                f"{self.model.name} refuses every request ({self.server.describe(error)}). "
                "Check its parameters in llm.models, and that the server supports structured replies."
            ) from None
        except openai.APIError as error:
            raise Outage(f"The LLM is not answering ({self.server.describe(error)}).") from None

    async def _complete(self, client: openai.AsyncOpenAI, body: dict[str, Any]) -> ChatCompletion:
        attempt = 0
        while True:
            attempt += 1
            wait = BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                return await client.post("/chat/completions", body=body, cast_to=ChatCompletion)
            except openai.APIError as error:
                if advice := fatal(error):
                    raise CcfqaError(f"{advice} ({self.server.describe(error)})") from None
                if isinstance(error, openai.RateLimitError):
                    if attempt == RATE_LIMITED_ATTEMPTS:
                        raise Outage("The LLM keeps answering that its rate limit is reached.") from None
                    with suppress(KeyError, ValueError):
                        wait = float(error.response.headers["retry-after"])
                elif attempt >= ATTEMPTS or isinstance(error, openai.BadRequestError):
                    raise
            await asyncio.sleep(min(wait, LONGEST_WAIT_SECONDS))

    def _reply(self, completion: ChatCompletion) -> Reply:
        if not getattr(completion, "choices", None):
            raise Outage(f"{self.server.name} does not answer as a chat completions API does.")
        choice, usage = completion.choices[0], completion.usage
        failure = ""
        if choice.message.refusal:
            failure = f"the model refused: {choice.message.refusal}"
        elif choice.finish_reason in ("length", "content_filter"):
            failure = f"the reply was cut off ({choice.finish_reason})"
        tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
        return Reply(choice.message.content or "", failure, self.model.name, *tokens, self._price(*tokens))


def _size(body: dict[str, Any]) -> int:
    return len(json.dumps(body, ensure_ascii=False).encode())


def _parse(request: Request[R], reply: Reply) -> R | Failure:
    if reply.failure:
        return Failure(reply.failure)
    try:
        return request.reply.model_validate_json(reply.content)
    except ValidationError:
        return Failure("the reply does not follow the schema")
