"""What a release says of itself, beyond its items. It is recorded at the freeze, as settings may change."""

from typing import Any, Literal

from msgspec import Struct

from ccfqa.records import Gender


class Tongue(Struct, frozen=True):
    name: str
    tag: str
    unit: Literal["word", "character"]


class Credit(Struct, frozen=True):
    source: str
    license: str
    credit: str


class Agreement(Struct, frozen=True):
    license: str
    terms: str


class About(Struct, frozen=True, kw_only=True):
    name: str
    license: str
    synthetic: bool
    canary: str
    languages: dict[str, Tongue]
    domains: dict[str, dict[str, float]]
    """Each domain's categories, with their weights."""
    funnel: dict[str, int]
    credits: tuple[Credit, ...]
    speakers: dict[str, Gender]
    consents: dict[str, Agreement]
    """By version."""
    llm: dict[str, float]
    prompts: dict[str, str]
    rule: Literal["verify", "threshold"]
    max_error_rate: float
    calibrations: dict[str, Any]
    """By Whisper model. With the rule, they turn a take's evidence into its verdict."""
