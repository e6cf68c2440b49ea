"""A release as Parquet: a configuration for each language, with the audio inside."""

import io
from collections.abc import Sequence
from typing import Any

import polars as pl

from ccfqa.records import Split
from ccfqa.release.layout import Manifest
from ccfqa.release.provenance import Record

ROWS_A_FILE = 500
# The hub's viewer reads a whole group of rows to show one.
ROWS_A_GROUP = 100
SPLIT_NAMES = {"test": "test", "valid": "validation"}

TEXT = {"dtype": "string"}
# Each column's type, for Polars and for `datasets`.
COLUMNS: dict[str, tuple[Any, dict[str, Any]]] = {
    "index": (pl.Int64, {"dtype": "int64"}),
    "source": (pl.String, TEXT),
    "label": (pl.String, TEXT),
    "question": (pl.String, TEXT),
    "answer": (pl.String, TEXT),
    "aliases": (pl.List(pl.String), {"list": "string"}),
    "synthetic": (pl.Boolean, {"dtype": "bool"}),
    "canary": (pl.String, TEXT),
}
SPOKEN_COLUMNS: dict[str, tuple[Any, dict[str, Any]]] = COLUMNS | {
    "speaker": (pl.String, TEXT),
    "gender": (pl.String, TEXT),
    "seconds": (pl.Float64, {"dtype": "float64"}),
}


def features(spoken: bool) -> list[dict[str, Any]]:
    columns = [
        {"name": name, **type_} for name, (_, type_) in (SPOKEN_COLUMNS if spoken else COLUMNS).items()
    ]
    return columns + [{"name": "audio", "dtype": {"audio": {"sampling_rate": 16_000}}}] * spoken


def path(lang: str, split: Split, part: str) -> str:
    return f"parquet/{lang}/{SPLIT_NAMES[split]}-{part}.parquet"


def configuration(manifest: Manifest, lang: str) -> dict[str, Any]:
    splits = (split for split, size in manifest.splits.items() if size)
    files = [{"split": SPLIT_NAMES[split], "path": path(lang, split, "*")} for split in splits]
    return {"config_name": lang, "data_files": files}


def table(manifest: Manifest, records: Sequence[Record], lang: str, audio: dict[str, bytes]) -> memoryview:
    about, rows = manifest.about, []
    for record in records:
        wording, clip = record.cells[lang].wording, record.cells[lang].clip
        text = (wording.question, wording.answer, list(wording.aliases))
        voice = (clip.speaker, about.speakers[clip.speaker], clip.seconds) if clip else ()
        rows.append(
            (record.index, record.source.name, record.label, *text, about.synthetic, about.canary, *voice)
        )
    schema = {name: type_ for name, (type_, _) in (SPOKEN_COLUMNS if audio else COLUMNS).items()}
    frame = pl.DataFrame(rows, schema, orient="row")
    if audio:
        clips = pl.DataFrame({"bytes": list(audio.values()), "path": list(audio)})
        frame = frame.with_columns(clips.to_struct("audio"))
    buffer = io.BytesIO()
    # Speech hardly compresses, and statistics would hold two clips more for every group.
    frame.write_parquet(buffer, compression="uncompressed", statistics=False, row_group_size=ROWS_A_GROUP)
    return buffer.getbuffer()
