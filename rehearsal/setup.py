"""The rehearsal's workspace and its sources."""

import random

from benchmarks.common import rows
from ccfqa.ledger.store import Ledger
from ccfqa.sources import formats
from ccfqa.speech import scripted
from ccfqa.stages.build import Build
from tests.builders import configure, row, write_lines
from tests.servers import ports

KEY = "sk-rehearsal-0123456789abcdef"


def create(root, items, languages, llm_url, published):
    """The published text if asked for, and as many generated items as it falls short by."""
    sizes = {"test": items * 5 // 9, "valid": items - items * 5 // 9, "reserve": 0.02}
    workspace = configure(
        root,
        benchmark=sizes | {"name": "A rehearsal", "languages": languages, "spoken": languages},
        llm={"base_url": llm_url, "timeout": 10},
        speech={"model": scripted.NAME, "spot_checks": 0.02},
        services=ports() | {"poll_seconds": 2},
    )
    Ledger(workspace.ledger).set_note("synthetic", True)
    (root / "secrets.env").write_text(f"OPENAI_API_KEY={KEY}\n")
    build, usable = Build(workspace), 0
    if published:
        path = write_lines(
            root / "data/sources/published.jsonl", rows("ccfqa/test.jsonl") + rows("ccfqa/valid.jsonl")
        )
        usable = sum(hasattr(each, "cells") for each in formats.screen(path, build.settings.known_languages))
    generate(build, "generated.jsonl", range(10_000, 10_000 + build.settings.target_with_reserve - usable))
    return build


def generate(build, name, indexes):
    """In English only, so that the LLM translates them."""
    categories, weights = zip(*build.settings.weights.items(), strict=True)
    items = [
        row(n, (), random.Random(n).choices(categories, weights)[0]) | {"source": "generated"}
        for n in indexes
    ]
    if items:
        draft = write_lines(build.workspace.root / "data/sources/.draft", items)
        draft.rename(draft.with_name(name))
