"""The report: a build or a release at a glance, and all its items to explore."""

import base64
import os
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from ccfqa.files import timestamp
from ccfqa.ledger.about import About
from ccfqa.release import provenance, summary
from ccfqa.release.layout import read_manifest, revocation
from ccfqa.release.provenance import Record, Trail
from ccfqa.report import charts, page
from ccfqa.text.marks import Marked, mark_words

# A whole build's clips are gigabytes, which no browser opens as one page.
MOST_EMBEDDED_SECONDS = 400


class Progress(NamedTuple):
    subtitle: str
    target: int
    figures: dict[str, str]
    steps: Mapping[int, Mapping[str, str]]
    """Of each item's cells."""
    waits: Sequence[tuple[str, str, int]] = ()
    warnings: Sequence[str] = ()


def of_release(folder: Path, out: Path | None = None) -> Path:
    manifest = read_manifest(folder)
    records, about, mark = provenance.read(folder), manifest.about, revocation(folder.resolve())
    clips = summary.clips(records)
    figures = {
        "items": f"{len(records):,}",
        "test / valid": " / ".join(f"{size:,}" for size in manifest.splits.values()),
        "clips": f"{len(clips):,}",
        "hours": f"{sum(clip.seconds for clip in clips) / 3600:.2f}",
        "LLM cost": f"${about.llm['dollars']:,.2f}",
        "licence": about.license or "none named",
    }
    progress = Progress(
        f"Release {manifest.version}, frozen on {manifest.frozen[:10]}.",
        len(records),
        figures,
        {record.index: dict.fromkeys(record.cells, "done") for record in records},
        warnings=[f"This release is revoked: {mark.read_text()}"] if mark.exists() else [],
    )
    # A voice that was withdrawn is not copied anywhere, and nor is a file from outside the release.
    real = Path(os.path.realpath(folder))
    originals = {
        clip.audio: real / clip.audio
        for clip in clips
        if not mark.exists() and os.path.realpath(real / clip.audio).startswith(f"{real}{os.sep}")
    }
    return write(
        out or Path(f"report-{quote(manifest.version, '')}.html"), about, progress, records, originals
    )


def write(
    out: Path, about: About, progress: Progress, records: Sequence[Record], originals: Mapping[str, Path]
) -> Path:
    clips, voices = summary.clips(records), summary.voices(records)
    embedded = sum(clip.seconds for clip in clips) <= MOST_EMBEDDED_SECONDS
    here = str(out.resolve().parent)
    sources = {
        name: _data(path) if embedded else quote(os.path.relpath(path, here))
        for name, path in originals.items()
    }
    steps = Counter((lang, step) for item in progress.steps.values() for lang, step in item.items())
    return page.write(
        out,
        "overview.html",
        about=about,
        progress=progress,
        made=timestamp(time.time())[:16].replace("T", " "),
        embedded=embedded,
        spoken=summary.spoken(records, about),
        doubts=charts.doubts(voices),
        models=sorted({model for job, model, _ in summary.models(records) if job != "speech gate"}),
        charts=charts.of_overview(about, progress.target, steps, records, clips, voices),
        explorer={
            "languages": about.languages,
            "items": [
                [
                    record.index,
                    record.label,
                    record.split,
                    [
                        _cell(lang, trail, progress.steps[record.index][lang], about, sources)
                        for lang, trail in record.cells.items()
                    ],
                ]
                for record in records
            ],
        },
    )


def _data(path: Path) -> str:
    return f"data:audio/wav;base64,{base64.b64encode(path.read_bytes()).decode()}" if path.is_file() else ""


def _cell(lang: str, trail: Trail, step: str, about: About, sources: Mapping[str, str]) -> list[object]:
    """A list, in the order that explorer.js reads: 14,400 objects would mostly be their keys."""
    wording, clip = trail.wording, trail.clip
    if not clip:
        return [lang, step, wording.question, wording.answer]
    rate = clip.cer if about.languages[lang].unit == "character" else clip.wer
    script = _marked(wording.question, [wanted for wanted, _ in clip.differences])
    heard = _marked(clip.transcript, [heard for _, heard in clip.differences])
    voice = [clip.speaker, sources.get(clip.audio, ""), clip.seconds, rate, len(trail.takes), heard]
    return [lang, step, script, wording.answer, *voice]


def _marked(text: str, words: Sequence[str]) -> str | list[Marked]:
    return mark_words(text, words) if words else text
