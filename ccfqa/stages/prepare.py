"""What is settled before any work starts: the settings against the ledger, and the LLM."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.languages import PIVOT
from ccfqa.llm.client import Llm
from ccfqa.llm.replies import Replies
from ccfqa.llm.request import Request
from ccfqa.llm.server import Server
from ccfqa.records import Candidate, Wording
from ccfqa.settings import Settings
from ccfqa.stages.build import Build
from ccfqa.text import selection, translation

TYPICAL = Wording("In which year was the first complete map of the Moon's far side published?", "1967")
SCREENED_PER_ITEM = 4
TOKENS_PER_CELL = 60


@contextmanager
def running(build: Build) -> Iterator[None]:
    """Holds the workspace for one run, and notes how the run ended."""
    refusal = f"Another run is already building {build.workspace.root}. See `ccfqa status`."
    with build.workspace.alone("build", refusal):
        run = {"started": time.time()}
        build.ledger.set_note("run", run)
        build.warn("llm", None)
        try:
            yield
        except Exception as error:
            message = str(error) if isinstance(error, CcfqaError) else f"{type(error).__name__}: {error}"
            build.ledger.set_note("run", run | {"error": message, "wanting": isinstance(error, Wanting)})
            raise
        except BaseException:
            build.ledger.set_note("run", run | {"cancelled": True})
            raise
        else:
            build.ledger.set_note("run", run | {"finished": True})
        finally:
            build.stopping.set()


def is_unfinished(build: Build) -> bool:
    return not build.ledger.note("run", {"finished": True}).get("finished")


def has_died(build: Build) -> bool:
    """Its last run ended without a word: not finished, not failed, and not stopped by anybody."""
    return not build.workspace.is_running("build") and build.ledger.note("run", {}).keys() == {"started"}


def mark_unfinished(build: Build) -> None:
    """So that `ccfqa up` goes on with a build that was changed after its freeze."""
    if (run := build.ledger.note("run", {})).pop("finished", None):
        build.ledger.set_note("run", run | {"changed": True})


def check_splits(build: Build) -> None:
    board = build.board()
    for release in board.releases[-1:]:
        kept = Counter(member.split for member in release.members if not board.items[member.item].dropped)
        for split, wanted in build.settings.splits.items():
            if wanted < kept[split]:
                raise CcfqaError(
                    f"benchmark.{split} is below the {kept[split]} items that it keeps from release "
                    f"{release.version}. An item keeps its split, so a split shrinks only by `ccfqa retire`."
                )


def connect_llm(build: Build, for_a_run: bool = True) -> None:
    """A build keeps the model that it started with, until llm.models is changed on purpose."""
    settings = build.settings.llm
    server = Server.configured(settings, build.workspace.secret("OPENAI_API_KEY"))
    pinned = build.ledger.note("model")
    if server is None:
        if pinned and settings.enabled:
            raise CcfqaError(
                f"This build translates with {pinned['name']}, and OPENAI_API_KEY is not set. "
                "Set it, or set llm.enabled = false to go on without an LLM."
            )
        return
    listed = [model.name for model in settings.models]
    unchanged = pinned and pinned["listed"] == listed
    model = server.first_served([m for m in settings.models if not unchanged or m.name == pinned["name"]])
    if for_a_run:
        build.ledger.set_note("model", {"name": model.name, "listed": listed})
        # Facts name a prompt by its digest. A release's card gives the words too.
        for request, _ in _typical_requests(build.settings):
            build.ledger.set_note(f"prompt:{request.prompt}", request.instructions)
    build.llm = Llm(server, model, settings, Replies(build.workspace.replies))


def _typical_requests(settings: Settings) -> list[tuple[Request[Any], int]]:
    """Screening one candidate, then all that one item takes, each with the tokens of its reply."""
    others = {code: language for code, language in settings.languages.items() if code != PIVOT}
    candidate = Candidate("", PIVOT, TYPICAL.question, TYPICAL.answer)
    return [
        (selection.request(candidate, list(settings.weights)), TOKENS_PER_CELL),
        (translation.translate(TYPICAL, others), TOKENS_PER_CELL * len(others)),
        (translation.compare(TYPICAL, dict.fromkeys(others, TYPICAL)), 30 * len(others)),
        *((translation.back_translate(TYPICAL, each), 40) for each in others.values()),
    ]


def estimate(build: Build) -> str:
    """What the rest of the build should cost if no source brings a translation."""
    if not (llm := build.llm):
        return (
            "There is no LLM, so the build uses the translations that its sources bring, and costs nothing."
        )
    settings, board = build.settings, build.board()
    screening, *item = (llm.estimate(*each) for each in _typical_requests(settings))
    to_select = max(0, settings.target_with_reserve - len(board.live))
    to_translate = to_select + sum(any(not cell.check for cell in each.cells.values()) for each in board.live)
    dollars = to_select * SCREENED_PER_ITEM * screening + to_translate * sum(item)
    return (
        f"{llm.model.name} should cost about ${dollars:.2f} more. "
        f"${llm.replies.usage().dollars:.2f} of the ${settings.llm.budget:g} budget is spent."
    )
