"""An evaluation, from what a user names to its response file. The command and the flow both run this."""

import logging
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeFloat

from ccfqa.errors import CcfqaError, Wanting
from ccfqa.evaluation import asking, judge
from ccfqa.evaluation.models import BehindWhisper, InProcess, Respondent, Served
from ccfqa.evaluation.questions import TASKS, Benchmark, Task
from ccfqa.files import digest, file_sha256
from ccfqa.languages import Language, language_code
from ccfqa.llm.client import Llm
from ccfqa.llm.replies import Replies
from ccfqa.llm.server import Server
from ccfqa.records import Split
from ccfqa.settings import LlmSettings, Model, Settings, Url
from ccfqa.sqa import layout, require_extra

log = logging.getLogger(__name__)

PARAMETERS = {"temperature": 0, "max_tokens": 256}

Secrets = Callable[[str], str]


class Endpoint(BaseModel, extra="forbid"):
    """A model on an OpenAI-compatible server. What is left out comes from the [llm] settings."""

    model: str = ""
    url: Url = ""
    key_from: str = ""
    """The name of the secret to send to `url`. Never the secret itself, since Prefect shows parameters."""
    parameters: dict[str, Any] | None = None
    prices: tuple[NonNegativeFloat, NonNegativeFloat] | None = None
    concurrency: int | None = Field(default=None, ge=1, le=512)
    budget: NonNegativeFloat | None = None

    def connection(self, settings: LlmSettings, secret: Secrets) -> tuple[Server, Model, LlmSettings]:
        # The key for one server is not handed to another unasked.
        key = secret(self.key_from) if self.key_from else "" if self.url else secret("OPENAI_API_KEY")
        if self.key_from and not key:
            raise CcfqaError(f"{self.key_from} is not set, in the environment or in secrets.env.")
        given = {
            name: value for name in ("concurrency", "budget") if (value := getattr(self, name)) is not None
        }
        settings = settings.model_copy(update=given | {"enabled": True})
        named = Server(self.url, key, self.key_from or "--key-from, which names it", "--model and --url")
        if not (server := named if self.url else Server.configured(settings, key)):
            raise CcfqaError(f"Say where {self.model} is served with --url, or set OPENAI_API_KEY.")
        model = next(
            (m for m in settings.models if m.name == self.model),
            Model(name=self.model, parameters=PARAMETERS),
        )
        if self.parameters is not None:
            model = model.model_copy(update={"parameters": self.parameters})
        if self.prices:
            model = model.model_copy(
                update=dict(zip(("input_price", "output_price"), self.prices, strict=True))
            )
        elif not (server.base_url or model.input_price):
            log.warning(
                "The price of %s is not known, so no budget limits it. Give it with --prices.", self.model
            )
        return server, model, settings


class Evaluation(Endpoint):
    """`model` may also be the folder of an LLM-SQA checkpoint."""

    python: str = ""
    whisper: str = ""
    split: Split = "test"
    tasks: list[Task] = []
    languages: list[str] = []
    answer_in: list[str] = []
    items: list[int] = []
    sample: int | None = Field(default=None, ge=1)
    out: str = ""


def evaluate(
    job: Evaluation,
    release: Path,
    root: Path,
    settings: Settings,
    secret: Secrets,
    progress: Callable[[asking.Tally], None],
) -> tuple[Path, asking.Tally]:
    """Relative paths start at `root`."""
    benchmark = Benchmark.open(release, job.split)
    languages = {
        code: settings.known_languages.get(code) or Language(code, code) for code in benchmark.languages
    }
    asked_in = _codes(job.languages, languages) or list(languages)
    answer_in, items = _codes(job.answer_in, languages) or asked_in, _items(job, benchmark)
    spoken = [lang for lang in asked_in if any(benchmark.clip(index, lang) for index in items)]
    if not spoken and any(TASKS[task][0] == "speech" for task in job.tasks):
        raise Wanting(
            f"{benchmark.path.parent} has no audio for these questions. Ask them as text: qa or xqa."
        )
    respondent = _respondent(job, root, settings, secret)
    if job.whisper:
        respondent = BehindWhisper(respondent, job.whisper, root, {lang: languages[lang] for lang in spoken})
    possible = [task for task, (modality, _) in TASKS.items() if modality in respondent.modalities]
    if impossible := [task for task in job.tasks if task not in possible]:
        raise CcfqaError(f"{respondent.name} cannot do {impossible[0]}. It can do {' and '.join(possible)}.")
    if not (planned := asking.plan(benchmark, job.tasks or possible, items, asked_in, answer_in)):
        raise Wanting(f"{benchmark.path} has no question for these tasks and languages.")
    if len(spoken) < len(asked_in) and any(TASKS[task][0] == "speech" for task in job.tasks or possible):
        log.info("There is no audio in %s.", ", ".join(lang for lang in asked_in if lang not in spoken))
    name = re.sub(r"[^\w.]+", "-", f"{respondent.name} {benchmark.path.parent.name} {job.split}").strip("-.")
    out = root / (job.out or f"responses/{name}.jsonl")
    with asking.writing(out):
        return out, asking.ask(respondent, planned, benchmark.path.parent, languages, out, progress)


def _respondent(job: Evaluation, root: Path, settings: Settings, secret: Secrets) -> Respondent:
    if bool(job.model) == bool(job.python):
        raise CcfqaError("Name one model: with --model (served, or an LLM-SQA checkpoint), or with --python.")
    if job.python:
        return InProcess.named(job.python, root)
    if job.url or not (root / job.model).is_dir():
        return Served(*job.connection(settings.llm, secret))
    folder = layout.checkpoint(root / job.model)
    require_extra()
    from ccfqa.sqa.answerer import LlmSqa

    return InProcess(f"llm-sqa-{folder.name}", LlmSqa(folder), file_sha256(folder / layout.WEIGHTS)[:8])


def _codes(names: Sequence[str], languages: dict[str, Language]) -> list[str]:
    try:
        return list(dict.fromkeys(language_code(name, languages) for name in names))
    except ValueError as error:
        raise CcfqaError(f"In this benchmark, {error}.") from None


def _items(job: Evaluation, benchmark: Benchmark) -> list[int]:
    """In a fixed shuffle, as the published files are sorted by category. A larger sample starts the same."""
    if absent := set(job.items) - benchmark.rows.keys():
        raise CcfqaError(f"{benchmark.path} has no item {min(absent)}.")
    return sorted(set(job.items) or benchmark.rows, key=digest)[: job.sample]


def judge_file(
    path: Path, endpoint: Endpoint, settings: Settings, secret: Secrets, progress: Callable[[int, int], None]
) -> str:
    """Verdicts are kept beside the file until they are all in it, so that none is paid for twice."""
    connection, kept = endpoint.connection(settings.llm, secret), path.with_name(f".{path.name}.verdicts")
    if not path.is_file():
        raise CcfqaError(f"{path} does not exist.")
    with asking.writing(path):
        replies = Replies(kept / "replies.sqlite")
        try:
            judged, reasons = judge.judge(path, Llm(*connection, replies), settings.known_languages, progress)
        except judge.Unreadable:
            shutil.rmtree(kept)  # Or the same replies would come back once the server is mended.
            raise
        dollars = replies.usage().dollars
        shutil.rmtree(kept)
    left = "".join(f" {n:,} got no readable verdict, as {why}." for why, n in reasons.most_common(3))
    return f"{judged:,} responses were judged, for ${dollars:,.2f}.{left}"
