"""What speakers are told, in their own languages. Written by a model; no native speaker has checked it."""

import tomllib
from functools import cache
from importlib import resources

from ccfqa.languages import PIVOT


@cache
def phrases(lang: str) -> dict[str, str]:
    """A language with no file of its own gets English."""
    file = resources.files(__name__) / f"{lang}.toml"
    return tomllib.loads(file.read_text("utf-8")) if file.is_file() else phrases(PIVOT)
