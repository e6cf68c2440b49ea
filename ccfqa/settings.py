"""ccfqa.toml. The defaults are the paper's configuration."""

import difflib
import json
import math
import os
import tomllib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from ccfqa.categories import DOMAINS
from ccfqa.errors import CcfqaError
from ccfqa.files import read_text
from ccfqa.languages import LANGUAGES, PIVOT, Language
from ccfqa.records import Split

MAX_BYTES = 1_000_000


def checked_url(value: str) -> str:
    if value and not value.startswith(("http://", "https://")):
        raise ValueError("it has to start with http:// or https://")
    if urlsplit(value).port == 0:  # Reading it raises for one that is no number.
        raise ValueError("its port is 0")
    if "@" in urlsplit(value).netloc:
        raise ValueError("it holds a password, which logs would show. Give keys as secrets instead")
    return value.rstrip("/")


def url_from(variable: str, otherwise: str) -> str:
    """The environment overrides a setting."""
    try:
        return checked_url(os.environ.get(variable, "")) or otherwise
    except ValueError as error:
        raise CcfqaError(f"{variable}: {error}.") from None


Url = Annotated[str, AfterValidator(checked_url)]
Port = Annotated[int, Field(ge=1, le=65535)]
Share = Annotated[float, Field(ge=0, le=1)]
Code = Annotated[str, Field(pattern=r"^[a-z]{2,8}$")]
Codes = Annotated[list[str], AfterValidator(lambda codes: list(dict.fromkeys(c.lower() for c in codes)))]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Benchmark(Section):
    name: str = Field(default="Spoken factual questions", min_length=1, max_length=100)
    """The title of the release's card and of the report."""
    sources: list[str] = ["data/sources"]
    """Source files, or folders of them, relative to the workspace."""
    languages: Codes = list(LANGUAGES)
    """The languages of every item. English is the pivot and has to be one of them."""
    spoken: Codes | None = None
    """The languages that are recorded. All of them unless set."""
    test: int = Field(default=1000, ge=0)
    """Items in the test split."""
    valid: int = Field(default=800, ge=0)
    """Items in the validation split."""
    reserve: Share = 0.02
    """Extra items, as a share of the target, that are rechecked but recorded only to replace a late drop."""
    seed: int = 0
    """Fixes the order in which candidates are drawn, and the splits."""
    license: str = ""
    """The release's licence, such as "CC-BY-SA-4.0". Speakers agree to it, so set it before inviting one."""


class Model(Section):
    name: str
    parameters: dict[str, Any] = {}
    input_price: float = Field(default=0, ge=0)
    output_price: float = Field(default=0, ge=0)


class LlmSettings(Section):
    enabled: bool = True
    """Whether to use an LLM when there is a key or a base_url."""
    base_url: Url = ""
    """An OpenAI-compatible server. OPENAI_BASE_URL overrides it."""
    models: list[Model] = Field(
        min_length=1,
        default=[
            Model(
                name="gpt-4.1",
                parameters={"temperature": 0, "max_completion_tokens": 2000},
                input_price=2,
                output_price=8,
            ),
            Model(
                name="gpt-6-luna",
                parameters={"reasoning_effort": "low", "max_completion_tokens": 8000},
                input_price=0.1,
                output_price=0.5,
            ),
        ],
    )
    """In order of preference; a build keeps the one it starts with. Prices are dollars a million tokens."""
    concurrency: int = Field(default=8, ge=1, le=512)
    """Requests in flight at once."""
    budget: float = Field(default=100, ge=0)
    """Dollars that the workspace may spend in all."""
    timeout: float = Field(default=120, gt=0)
    """Seconds to wait for one reply."""


class Recheck(Section):
    direct: Codes = ["cmn", "eng", "jpn"]
    """Languages that a native reader rechecks. The others are rechecked through their back-translation."""


class Speech(Section):
    model: str = "large-v3"
    """A Whisper size, a Hugging Face repository, or a folder with config.json and model.safetensors."""
    rule: Literal["verify", "threshold"] = "verify"
    """The default weighs sound and likelihood. "threshold" is the paper's plain rule on the error rate."""
    max_error_rate: float = Field(default=0.1, ge=0)
    """Under "threshold", a take whose WER (CER for cmn, jpn, kor and yue) is above this is recorded again."""
    pass_below: Share | None = None
    """Under "verify", a take passes below this risk of a misreading. The model's calibration unless set."""
    rerecord_above: Share | None = None
    """A take is recorded again above this risk. Between the two, a listener decides."""
    dask_scheduler: str = ""
    """The address of a Dask cluster to gate on, such as "tcp://127.0.0.1:8786"."""
    max_tries: int = Field(default=3, ge=1)
    """After this many flagged takes of a cell, a listener decides."""
    spot_checks: Share = 0.02
    """The share of passed takes that a listener also hears."""
    idle_days: float = Field(default=7, gt=0)
    """A speaker who records nothing for this long has their queue shared among the others."""


class Services(Section):
    prefect_url: Url = ""
    """The API of a team's own Prefect, to use instead of starting one. PREFECT_API_URL overrides it."""
    label_studio_url: Url = ""
    """A team's own Label Studio, to use instead of starting one. LABEL_STUDIO_URL overrides it."""
    deployment: str = "default"
    """The deployment's name. Workspaces that share one Prefect need different ones."""
    prefect_port: Port = 4200
    """Prefect's port on 127.0.0.1."""
    label_studio_port: Port = 8080
    """Label Studio's port on 127.0.0.1."""
    recorder_port: Port = 8090
    """The recorder's port on 127.0.0.1."""
    label_studio_public_url: Url = ""
    """Where people's browsers reach Label Studio, if through a reverse proxy."""
    recorder_public_url: Url = ""
    """Where people's browsers reach the recorder, if through a reverse proxy."""
    poll_seconds: float = Field(default=2, gt=0)
    """How often people's decisions are collected."""


Stage = Literal["recognition", "translation", "answering", "few-shot"]
EPOCHS: dict[Stage, float] = {"recognition": 10, "translation": 2, "answering": 10, "few-shot": 5}


class Architecture(Section):
    encoder: str = "large-v3"
    """LLM-SQA's speech encoder: a Whisper size, a Hugging Face repository, or a folder."""
    llm: str = "ModelSpace/GemmaX2-28-9B-v0.1"
    """Any causal LLM, as a Hugging Face repository or a folder."""
    window: int = Field(default=30, ge=1, le=30)
    """The seconds of audio that the encoder reads."""
    queries: int = Field(default=80, ge=1)
    """The Q-Former's queries, each of which becomes one token for the LLM."""
    width: int = Field(default=768, ge=64, multiple_of=64)
    """The queries' dimension."""
    layers: int = Field(default=8, ge=1)
    """The Q-Former's layers."""
    hidden: int = Field(default=2560, ge=1)
    """The hidden size of the MLP between the Q-Former and the LLM."""
    lora_rank: int = Field(default=16, ge=1)
    """LoRA's r, on the LLM's query and value projections."""
    lora_alpha: int = Field(default=32, ge=1)
    """LoRA's alpha."""
    lora_dropout: Share = 0.05
    """LoRA's dropout."""


class Sqa(Architecture):
    speech: list[str] = ["data/fleurs"]
    """For the first two stages: folders of FLEURS, or manifests."""
    questions: str = "data/questions.csv"
    """English questions and answers to synthesise, in any format that a source may have."""
    clips: int = Field(default=3000, ge=1)
    """How many clips are synthesised from them."""
    release: str = ""
    """The folder that gives the shots, and whose test split is refused. The newest release unless set."""
    shots: int = Field(default=5, ge=1)
    """Examples for each language other than English."""
    epochs: Annotated[dict[Stage, PositiveFloat], AfterValidator(lambda given: EPOCHS | given)] = EPOCHS
    """For each stage."""
    batch: int = Field(default=8, ge=1)
    """Examples a step, in each process."""
    learning_rate: PositiveFloat = 1e-4
    """AdamW's peak rate, from which it decays linearly."""
    warmup_steps: int = Field(default=1000, ge=0)
    """A stage with no more steps than this warms up for a tenth of them."""
    save_steps: int = Field(default=500, ge=1)
    """How often the state is saved that a killed run goes on from."""
    processes: int = Field(default=1, ge=1)
    """How many train together: one for each GPU."""
    out: str = "data/sqa"
    """The folder for the checkpoints."""


class Source(Section):
    license: str
    credit: str


class Settings(Section):
    benchmark: Benchmark = Benchmark()
    llm: LlmSettings = LlmSettings()
    recheck: Recheck = Recheck()
    speech: Speech = Speech()
    services: Services = Services()
    sqa: Sqa = Sqa()
    categories: dict[str, dict[str, Annotated[float, Field(gt=0)]]] = DOMAINS
    language: dict[Code, Language] = {}
    source: dict[str, Source] = {}

    @cached_property
    def known_languages(self) -> dict[str, Language]:
        return LANGUAGES | self.language

    @cached_property
    def languages(self) -> dict[str, Language]:
        return {code: self.known_languages[code] for code in self.benchmark.languages}

    @cached_property
    def spoken(self) -> list[str]:
        return self.benchmark.languages if self.benchmark.spoken is None else self.benchmark.spoken

    @cached_property
    def weights(self) -> dict[str, float]:
        return {name: weight for domain in self.categories.values() for name, weight in domain.items()}

    @property
    def splits(self) -> dict[Split, int]:
        return {"test": self.benchmark.test, "valid": self.benchmark.valid}

    @property
    def target(self) -> int:
        return sum(self.splits.values())

    @property
    def target_with_reserve(self) -> int:
        return self.target + math.ceil(self.target * self.benchmark.reserve)

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        for code in [*self.benchmark.languages, *self.recheck.direct]:
            if code not in self.known_languages:
                known = ", ".join(self.known_languages)
                raise ValueError(f'"{code}" is not a known language ({known}). Add [language.{code}]')
        for code, language in self.language.items():
            language.check(f"language.{code}")
        if PIVOT not in self.benchmark.languages:
            raise ValueError(f'benchmark.languages has to include "{PIVOT}", the pivot')
        if extra := set(self.spoken) - set(self.benchmark.languages):
            raise ValueError(f"benchmark.spoken has {sorted(extra)}, which benchmark.languages lacks")
        if not self.target:
            raise ValueError("benchmark.test and benchmark.valid are both 0")
        if not self.weights:
            raise ValueError("[categories] names no category")
        return self


SECTIONS: dict[str, type[Section]] = {
    "benchmark": Benchmark, "llm": LlmSettings, "recheck": Recheck, "speech": Speech, "services": Services,
    "sqa": Sqa,
}  # fmt: skip


# For the settings that are unset by default.
EXAMPLES = {"spoken": list(LANGUAGES), "pass_below": 0.4, "rerecord_above": 0.8}


def load(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(read_text(path, MAX_BYTES)))
    except RecursionError:
        raise CcfqaError(f"{path} is nested too deeply to be settings.") from None
    except tomllib.TOMLDecodeError as error:
        raise CcfqaError(f"{path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise CcfqaError("\n".join(f"{path}: {_explain(each)}" for each in error.errors())) from None


def _explain(error: Any) -> str:
    name = ".".join(map(str, error["loc"]))
    if error["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        return f"{name}{': ' if name else ''}{error['msg'].removeprefix('Value error, ')}."
    if any(word in name.lower() for word in ("key", "token", "password", "secret")):
        return f"{name} is not a setting. Secrets go in secrets.env or the environment."
    known = {
        field: f"{title}.{field}" for title, each in reversed(SECTIONS.items()) for field in each.model_fields
    }
    known |= {field: field for field in [*Settings.model_fields, *Model.model_fields, *Source.model_fields]}
    if section := SECTIONS.get(error["loc"][0]):
        known |= {field: f"{error['loc'][0]}.{field}" for field in section.model_fields}
    if error["loc"][0] == "language":
        known = {field: field for field in Language.__dataclass_fields__}
    nearest = difflib.get_close_matches(str(error["loc"][-1]).lower(), known, n=1, cutoff=0.5)
    return f"{name} is not a setting." + (f" Did you mean {known[nearest[0]]}?" if nearest else "")


def template(**chosen: dict[str, Any]) -> str:
    """A commented ccfqa.toml: what was chosen is set, and every default is shown but commented out."""
    lines = ["# Remove the # before a setting to change it. Restart `ccfqa up` after a change."]
    for title, section in SECTIONS.items():
        lines += ["", f"[{title}]"]
        defaults = section().model_dump()
        for name, field in section.model_fields.items():
            lines.append(f"# {field.description}")
            if name in chosen.get(title, {}):
                lines.append(f"{name} = {_toml(chosen[title][name])}")
            else:
                example = EXAMPLES.get(name, defaults[name])
                lines.append(f"#{name} = {_toml(example)}")
    for name, credit in chosen.get("source", {}).items():
        lines += ["", f"[source.{_toml(name)}]", *(f"{key} = {_toml(each)}" for key, each in credit.items())]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
