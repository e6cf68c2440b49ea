"""Sends many requests at once, within a budget, through rate limits and passing failures."""

import asyncio
import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
import openai

from ccfqa.errors import CcfqaError, Outage
from ccfqa.files import JSON_ERRORS
from ccfqa.llm.replies import Reply
from ccfqa.llm.request import Failure
from ccfqa.llm.server import Server, complete
from ccfqa.settings import LlmSettings, Model

Body = dict[str, Any]
Key = TypeVar("Key")

ATTEMPTS = 3
RATE_LIMITED_ATTEMPTS = 10
BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 120
FAILURES_IN_A_ROW = 30
# Audio is paid for by its length, of which its bytes are a vast overestimate.
MOST_INPUT_TOKENS = 8000


# The little that we read of a reply. The SDK's own models cost a third of a request's time.
class Message(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None


class Choice(msgspec.Struct):
    message: Message
    finish_reason: str | None = None


class Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(msgspec.Struct):
    choices: list[Choice]
    usage: Usage | None = None


class Engine:
    def __init__(
        self, server: Server, model: Model, settings: LlmSettings, spent: float, probe: Body | None = None
    ) -> None:
        """`probe` is a trivial request, by which a failing request is told from a failing server."""
        self.server = server
        self.model = model
        self._settings = settings
        self._probe = probe
        self._committed = spent
        """Spent, or set aside for requests in flight."""
        self._failures = 0

    def body(self, request: Body) -> Body:
        return {**self.model.parameters, **request, "model": self.model.name}

    def price(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.model.input_price + output_tokens * self.model.output_price) / 1e6

    def run(self, jobs: Iterable[tuple[Key, Body]], keep: Callable[[Key, Reply | Failure], None]) -> None:
        """Hands over each outcome as it arrives.

        What concerns every request is raised, once none is in flight.
        """
        due, stops = iter(jobs), list[Exception]()

        async def work(client: openai.AsyncOpenAI) -> None:
            try:
                while not stops and (job := next(due, None)):
                    keep(job[0], await self._fetch(client, job[1]))
            except Exception as error:
                stops.append(error)

        async def work_together() -> None:
            async with self.server.connect(self._settings.timeout) as client:
                await asyncio.gather(*(work(client) for _ in range(self._settings.concurrency)))

        complete(work_together())
        if stops:
            raise next((stop for stop in stops if not isinstance(stop, Outage)), stops[0])

    async def _fetch(self, client: openai.AsyncOpenAI, body: Body) -> Reply | Failure:
        encoded = msgspec.json.encode(body)
        longest = body.get("max_completion_tokens") or body.get("max_tokens") or 0
        most = self.price(min(len(encoded) // 2, MOST_INPUT_TOKENS), longest)
        if self._committed + most > self._settings.budget:
            raise CcfqaError(
                f"The LLM budget of ${self._settings.budget:g} is used up. Every reply so far is kept: "
                "raise llm.budget in ccfqa.toml, or --budget where there is one, and run again."
            )
        self._committed += most
        try:
            reply = self._reply(await self._complete(client, encoded))
        except openai.APIError as error:
            await self._blame_the_request(client, error)
            return Failure(self.server.describe(error))
        finally:
            self._committed -= most
        self._committed, self._failures = self._committed + reply.dollars, 0
        return reply

    async def _blame_the_request(self, client: openai.AsyncOpenAI, failure: openai.APIError) -> None:
        if not self._probe:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                raise Outage(f"{self.model.name} fails every request ({self.server.describe(failure)}).")
            return
        try:
            await self._complete(client, msgspec.json.encode(self.body(self._probe)))
        except openai.BadRequestError as error:
            raise CcfqaError(
                f"{self.model.name} refuses every request ({self.server.describe(error)}). "
                "Check its parameters in llm.models, and that the server supports structured replies."
            ) from None
        except openai.APIError as error:
            raise Outage(f"The LLM is not answering ({self.server.describe(error)}).") from None

    async def _complete(self, client: openai.AsyncOpenAI, body: bytes) -> bytes:
        attempt = 0
        while True:
            attempt += 1
            wait = BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.5, 1)
            try:
                return await client.post("/chat/completions", content=body, cast_to=bytes)
            except openai.APIError as error:
                if advice := self.server.fatal(error):
                    raise CcfqaError(f"{advice} ({self.server.describe(error)})") from None
                if isinstance(error, openai.RateLimitError):
                    if attempt == RATE_LIMITED_ATTEMPTS:
                        raise Outage("The LLM keeps answering that its rate limit is reached.") from None
                    with suppress(KeyError, ValueError):
                        wait = float(error.response.headers["retry-after"])
                elif attempt >= ATTEMPTS or isinstance(error, openai.BadRequestError):
                    raise
            await asyncio.sleep(min(wait, LONGEST_WAIT_SECONDS))

    def _reply(self, content: bytes) -> Reply:
        try:
            completion = msgspec.json.decode(content, type=Completion)
            choice, usage = completion.choices[0], completion.usage or Usage()
        except (*JSON_ERRORS, IndexError):
            raise Outage(f"{self.server.name} does not answer as a chat completions API does.") from None
        failure = ""
        if choice.message.refusal:
            failure = f"the model refused: {choice.message.refusal}"
        elif choice.finish_reason in ("length", "content_filter"):
            failure = f"the reply was cut off ({choice.finish_reason})"
        tokens = usage.prompt_tokens or 0, usage.completion_tokens or 0
        said = choice.message.content or choice.message.refusal or ""
        return Reply(said, failure, self.model.name, *tokens, self.price(*tokens))
