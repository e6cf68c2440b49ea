"""A release's dataset card: README.md, with the front matter by which `datasets` and the hub open it."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from ccfqa.release import parquet, summary
from ccfqa.release.layout import Manifest
from ccfqa.release.provenance import Record

# The hub refuses a card that names a licence outside its list.
ON_THE_HUB = re.compile(
    r"cc0-1\.0|cc-by-(4\.0|3\.0|sa-[34]\.0|nc-[34]\.0|nd-4\.0|nc-nd-[34]\.0|nc-sa-[34]\.0)"
    r"|apache-2\.0|mit|gpl-[23]\.0|odc-by|odbl|cdla-(sharing-1|permissive-[12])\.0"
)


def as_text(value: object) -> str:
    """Markdown that shows a value as it is, on one line."""
    return re.sub(r"([\\`*_\[\]<>|&~#$])", r"\\\1", " ".join(str(value).split()))


def fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


_templates = Environment(
    loader=PackageLoader("ccfqa.release", ""), undefined=StrictUndefined, trim_blocks=True,
    lstrip_blocks=True, keep_trailing_newline=True,
)  # fmt: skip
_templates.filters.update(text=as_text, fenced=fenced, n="{:,}".format)


def render(manifest: Manifest, records: Sequence[Record]) -> str:
    about = manifest.about
    used = summary.models(records)
    prompts = {name for _, _, names in used for name in names.split()}
    body = _templates.get_template("card.md").render(
        manifest=manifest,
        about=about,
        items=len(records),
        counts=Counter((record.label, record.split) for record in records),
        spoken=summary.spoken(records, about),
        durations=summary.DURATIONS,
        models=sorted(used.items()),
        prompts={name: words for name, words in sorted(about.prompts.items()) if name in prompts},
    )
    return f"---\n{yaml.safe_dump(_front_matter(manifest), sort_keys=False, allow_unicode=True)}---\n\n{body}"


def _front_matter(manifest: Manifest) -> dict[str, Any]:
    about, license_ = manifest.about, manifest.about.license.lower().replace(" ", "-")
    return {
        "pretty_name": " ".join(about.name.split()),
        "license": license_ if ON_THE_HUB.fullmatch(license_) else "other",
        "language": sorted({each.tag.split("-")[0] for each in about.languages.values()}),
        "task_categories": ["question-answering"],
        "tags": ["ccfqa", "factuality", *(["synthetic"] if about.synthetic else [])],
        "configs": [parquet.configuration(manifest, lang) for lang in manifest.languages],
        "dataset_info": [
            {"config_name": lang, "features": parquet.features(lang in manifest.spoken)}
            for lang in manifest.languages
        ],
    }
