"""The values that every part shares."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Wording(Struct, frozen=True, omit_defaults=True):
    """A question and its answer in one language."""

    question: str
    answer: str
    aliases: tuple[str, ...] = ()


class Candidate(Struct, frozen=True, omit_defaults=True):
    """A source row that could become an item."""

    id: str
    language: str
    question: str
    """As the source has it. An exam's stem may still have a blank in it."""
    answer: str
    aliases: tuple[str, ...] = ()
    cells: dict[str, Wording] = {}
    """Whole questions that the source brings, by language."""
    category: str | None = None
    origin: str | None = None
    """Where the row first came from, if its file says."""


class Reason(StrEnum):
    """Why a row or an item was dropped."""

    # The paper's four criteria; its "ambiguity" covers the first two.
    AMBIGUOUS = "ambiguous"
    TIME_DEPENDENT = "time-dependent"
    SENSITIVE = "sensitive"
    WRONG = "wrong"
    CULTURE_DEPENDENT = "culture-dependent"

    MALFORMED = "malformed"
    NO_SHORT_ANSWER = "no-short-answer"
    YES_OR_NO = "yes-or-no"
    NEEDS_CONTEXT = "needs-context"
    NEEDS_OPTIONS = "needs-options"
    NOT_SPEAKABLE = "not-speakable"
    NO_CATEGORY = "no-category"
    UNTRANSLATED = "untranslated"
    DUPLICATE = "duplicate"
    LLM_FAILED = "llm-failed"
    REJECTED = "rejected"
    RETIRED = "retired"


class Dropped(Struct, frozen=True):
    """A source row that cannot become an item."""

    id: str
    reason: Reason
    detail: str = ""


class Finding(Struct, frozen=True, omit_defaults=True):
    """Something about a cell that a person should look at."""

    kind: str
    field: Literal["question", "answer"]
    message: str
    other: int | None = None
    """For a duplicate, the item that asks the same."""


class Fault(StrEnum):
    """Why a take is no good."""

    BROKEN = "broken"
    SILENT = "silent"
    TOO_QUIET = "too-quiet"
    NOISY = "noisy"
    CLIPPED = "clipped"
    CUT_START = "cut-start"
    CUT_END = "cut-end"
    TOO_LONG = "too-long"
    MISREAD = "misread"
    REPEATED = "repeated"
    OTHER_SENTENCE = "other-sentence"
    OTHER_LANGUAGE = "other-language"


class Difference(Struct, frozen=True, omit_defaults=True):
    """A place where the transcript does not sound like the script. Likelihoods are in nats."""

    wanted: str
    heard: str
    edits: int
    """Between the two sounds, in letters."""
    ratio: float = 0
    """How much likelier Whisper finds what it heard than the script's words."""
    prior: float = 0
    """The same ratio for silence: how much of it is mere expectation, as against a rare name."""
    doubt: float = 0
    """How unlikely Whisper finds its own words here."""


class Recognised(Struct, frozen=True, omit_defaults=True):
    transcript: str = ""
    differences: tuple[Difference, ...] = ()
    doubt: float = 0
    """How unlikely Whisper finds its transcript, in nats a token."""
    own_language: float = 1
    """The chance that the clip is in the script's language."""


class Evidence(Struct, frozen=True, omit_defaults=True):
    """What was measured of a take. A verdict is derived from it, so a new threshold needs no inference."""

    fault: Fault | None = None
    """Where it is beyond doubt."""
    recognised: Recognised = Recognised()
    wer: float | None = None
    cer: float | None = None
    error_rate: float | None = None
    """Whichever of the two the language uses."""
    letters: int = 0
    """The length of the script's sound."""
    seconds: float = 0
    loudness: float | None = None
    """LUFS before refinement."""


Verdict = Literal["pass", "listen", "rerecord"]
Origin = Literal["source", "llm", "edit", "kept", "correction"]
Role = Literal["speaker", "reviewer", "listener"]
Gender = Literal["female", "male", "other", "undisclosed"]
Split = Literal["test", "valid"]
