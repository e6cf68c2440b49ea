"""Finds Whisper's weights on the Hugging Face hub or in a folder, and says which languages they know."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import huggingface_hub

from ccfqa.errors import CcfqaError
from ccfqa.languages import Language

FILES = ["config.json", "generation_config.json", "model.safetensors"]


def repository_of(model: str) -> str:
    size = {"turbo": "large-v3-turbo", "large": "large-v3"}.get(model, model)
    return model if "/" in model else f"openai/whisper-{size}"


def fetch(model: str, name: str, root: Path) -> Path:
    """One of a model's files. `model` is a size, a repository, or a folder relative to `root`."""
    if (folder := root / Path(model).expanduser()).is_dir():
        if not (folder / name).is_file():
            raise CcfqaError(f"{folder} has no {name}. A Whisper folder holds {', '.join(FILES)}.")
        return folder / name
    repository = repository_of(model)
    try:
        cached = huggingface_hub.try_to_load_from_cache(repository, name)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:  # The hub's errors share no base class.
        raise CcfqaError(
            f"Cannot get the Whisper model {model} ({repository}: {type(error).__name__}). "
            "Check the name and the network, or name a folder that holds the weights."
        ) from error


def config(model: str, root: Path) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(fetch(model, "config.json", root).read_bytes())
    return found


def languages(model: str, root: Path) -> set[str]:
    generation = json.loads(fetch(model, "generation_config.json", root).read_bytes())
    return {token.strip("<|>") for token in generation.get("lang_to_id", [])}


def require_languages(model: str, root: Path, needed: Mapping[str, Language]) -> None:
    known = languages(model, root)
    if not known:
        raise CcfqaError(f"Whisper {model} is an English-only model. Use a multilingual one, such as small.")
    if unknown := [code for code, language in needed.items() if language.whisper not in known]:
        raise CcfqaError(
            f"Whisper {model} does not know {', '.join(unknown)}. "
            "Use large-v3 or large-v3-turbo, or leave the language unspoken."
        )
