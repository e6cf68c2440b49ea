"""Where the LLM is, and which of the listed models it serves."""

import asyncio
import logging
from collections.abc import Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any, TypeVar

import openai

from ccfqa.errors import CcfqaError, Outage
from ccfqa.settings import LlmSettings, Model, url_from

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class Server:
    base_url: str
    key: str = field(repr=False)
    key_from: str = "OPENAI_API_KEY"
    named_by: str = "llm.models and llm.base_url"
    """Where a user gave each, for the advice in errors."""

    @classmethod
    def configured(cls, settings: LlmSettings, key: str) -> "Server | None":
        base_url = url_from("OPENAI_BASE_URL", settings.base_url)
        return cls(base_url, key) if settings.enabled and (key or base_url) else None

    @property
    def name(self) -> str:
        return self.base_url or "OpenAI"

    def connect(self, timeout: float) -> openai.AsyncOpenAI:
        # The SDK's own retries cannot tell a rate limit from an exhausted quota.
        return openai.AsyncOpenAI(
            base_url=self.base_url or None, api_key=self.key or "none", timeout=timeout, max_retries=0
        )

    def describe(self, error: openai.APIError) -> str:
        """Some servers repeat the key in their errors."""
        said = error.body.get("message") if isinstance(error.body, dict) else None
        text = str(said or error.message)
        return (text.replace(self.key, "…") if len(self.key) > 7 else text)[:300]

    def fatal(self, error: openai.APIError) -> str:
        """What to do about an error that no retry can mend, if this is one."""
        if "insufficient_quota" in (error.code, error.type):
            return "The LLM's quota is exhausted. Every reply so far is kept: add credit and run again."
        if isinstance(error, openai.AuthenticationError | openai.PermissionDeniedError):
            return f"The LLM refused the key. Check {self.key_from}."
        if isinstance(error, openai.NotFoundError):
            return f"The LLM does not know this model or address. Check {self.named_by}."
        return ""

    def first_served(self, models: Sequence[Model]) -> Model:
        served = complete(self._shutdown_dates())
        today = datetime.now(UTC).date()
        for model in models:
            if model.name in served and (last := served[model.name] or date.max) > today:
                if (last - today).days < 90:
                    log.warning("%s shuts down on %s. Finish translating before then.", model.name, last)
                return model
        offered = [name for name, last in served.items() if not last or last > today]
        raise CcfqaError(
            f"{self.name} does not serve {' or '.join(model.name for model in models)}. "
            f"Put one that it serves first in llm.models: {', '.join(sorted(offered)[:20])}."
        )

    async def _shutdown_dates(self) -> dict[str, date | None]:
        try:
            async with self.connect(30) as client:
                listed = (await client.models.list()).data
        except openai.APIError as error:
            if advice := self.fatal(error):
                raise CcfqaError(f"{advice} ({self.describe(error)})") from None
            raise Outage(f"The LLM at {self.name} is not answering ({self.describe(error)}).") from None
        dates = {model.id: getattr(model, "shutdown_date", None) for model in listed}
        return {name: date.fromisoformat(str(day)[:10]) if day else None for name, day in dates.items()}


def complete(work: Coroutine[Any, Any, T]) -> T:
    """Runs async work from plain code, also in a notebook, whose thread already has an event loop."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
