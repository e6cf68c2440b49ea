"""What the ledger records. Each class is a table; rows are added and never changed."""

import time
from typing import ClassVar, Literal

from msgspec import Struct, field

from ccfqa.ledger.about import About
from ccfqa.records import Candidate, Evidence, Finding, Gender, Origin, Reason, Role, Split, Wording


class Fact(Struct, frozen=True, kw_only=True):
    table: ClassVar[str]
    id: int = 0
    """Set by the ledger."""
    at: float = field(default_factory=time.time)


class Scan(Fact, frozen=True, kw_only=True):
    """The rules went over a source file."""

    table = "scans"
    source: str
    format: str
    fingerprint: str
    kept: int
    pooled: int
    """How many of the kept rows were put in the pool of candidates."""
    dropped: dict[Reason, int]
    malformed: tuple[str, ...]
    """The first few, with their line numbers."""


class Screening(Fact, frozen=True, kw_only=True):
    """A candidate was drawn and judged. With no reason against it, it is an item or a spare."""

    table = "screenings"
    key: str
    source: str
    format: str
    candidate: Candidate
    reason: Reason | None = None
    category: str | None = None
    english: Wording | None = None
    model: str = ""
    prompt: str = ""


class Item(Fact, frozen=True, kw_only=True):
    """A candidate became an item. Its id is its index in every release."""

    table = "items"
    screening: int
    category: str | None


class ItemFact(Fact, frozen=True, kw_only=True):
    item: int


class Drop(ItemFact, frozen=True, kw_only=True):
    """The pipeline dropped an item. People's rejections are decisions."""

    table = "drops"
    reason: Reason
    detail: str = ""


class Text(ItemFact, frozen=True, kw_only=True):
    """A wording of a cell. The newest is the cell's text."""

    table = "texts"
    lang: str
    wording: Wording
    origin: Origin
    author: str = ""
    """A model or a pseudonym."""
    prompt: str = ""
    basis: int | None = None
    """The English text that a translation was made from."""
    unmended: Wording | None = None
    """How it arrived, if mechanical faults were mended."""


class Check(ItemFact, frozen=True, kw_only=True):
    table = "checks"
    text: int
    findings: tuple[Finding, ...] = ()
    back: Wording | None = None
    chrf: float | None = None
    model: str = ""
    prompt: str = ""


class Task(ItemFact, frozen=True, kw_only=True):
    """What a task in Label Studio shows. Its key is derived from that, so it is never edited."""

    table = "tasks"
    key: str
    queue: str
    texts: dict[int, int]
    """Each text shown, and the round of decisions on it that this task asks for."""
    pivot: int
    take: int | None = None
    """The take to listen to, or the one that a new recording replaces."""


Choice = Literal[
    "accept", "edit", "reject", "duplicate", "retranslate", "native", "report", "rerecord", "submit", "skip"
]


class Decision(ItemFact, frozen=True, kw_only=True):
    """What a person said about one text or, where `take` is set, about one take of it."""

    table = "decisions"
    answer: str
    """Names one revision of one annotation, so that collecting it twice adds nothing."""
    queue: str
    round: int
    """Decisions of one round answer the same task."""
    lang: str
    text: int
    take: int | None = None
    person: str
    choice: Choice
    wording: Wording | None = None
    category: str | None = None
    hint: str = ""
    note: str = ""


class Assignment(ItemFact, frozen=True, kw_only=True):
    """A cell was put in a speaker's queue."""

    table = "assignments"
    lang: str
    speaker: str


class Take(ItemFact, frozen=True, kw_only=True):
    table = "takes"
    lang: str
    script: str
    speaker: str
    path: str
    """The upload as it arrived, under recordings/."""
    sha256: str


class Hearing(ItemFact, frozen=True, kw_only=True):
    """A take was refined and gated."""

    table = "hearings"
    take: int
    model: str
    evidence: Evidence
    path: str
    """The refined audio, under recordings/: what the gate heard and a release holds."""
    sha256: str


class PersonFact(Fact, frozen=True, kw_only=True):
    person: str


class Person(PersonFact, frozen=True, kw_only=True):
    table = "people"
    role: Role
    lang: str
    gender: Gender


class Invitation(PersonFact, frozen=True, kw_only=True):
    """Only a person's newest invitation signs them in."""

    table = "invitations"
    digest: str


class Account(PersonFact, frozen=True, kw_only=True):
    """Ties a Label Studio account to a pseudonym by a salted digest of its address."""

    table = "accounts"
    digest: str


class Consent(PersonFact, frozen=True, kw_only=True):
    table = "consents"
    version: str
    terms: str
    license: str


class Presence(PersonFact, frozen=True, kw_only=True):
    table = "presences"
    state: Literal["active", "idle", "paused", "withdrawn"]


class Member(Struct, frozen=True):
    """An item as a release holds it."""

    item: int
    split: Split | None
    """None only in the report, for an item that was never released."""
    category: str
    texts: dict[str, int]
    takes: dict[str, int]


class Release(Fact, frozen=True, kw_only=True):
    table = "releases"
    version: str
    members: tuple[Member, ...]
    about: About
    up_to: dict[str, int]
    """The last row of each table when it was frozen. Its provenance stops there."""


KINDS: tuple[type[Fact], ...] = (
    Scan, Item, Drop, Text, Check, Decision, Assignment, Take, Hearing,
    Person, Invitation, Account, Consent, Presence, Release,
)  # fmt: skip
"""The facts that say where a build stands. Screenings and tasks are looked up when needed."""
