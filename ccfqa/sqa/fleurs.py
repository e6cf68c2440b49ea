"""FLEURS's training split, as it lies on disk: a train.tsv for each language, and its clips."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from ccfqa.errors import Wanting
from ccfqa.files import read_text
from ccfqa.languages import Language
from ccfqa.speech.manifest import Entry


def read(folder: Path, languages: Mapping[str, Language]) -> list[Entry]:
    """A sentence has one id in every language, which gives its translations."""
    codes = {language.fleurs: code for code, language in languages.items() if language.fleurs}
    tables = [path for path in sorted(folder.rglob("train.tsv")) if path.parent.name in codes]
    if not tables:
        raise Wanting(f"{folder} has no train.tsv in a folder named {' or '.join(codes)}, as FLEURS has.")
    clips = {path.name: path for path in folder.rglob("*.wav")}
    texts: dict[str, dict[str, str]] = defaultdict(dict)
    entries = []
    for table in tables:
        lang = codes[table.parent.name]
        # Not CSV: a sentence's quotation marks are its own.
        for number, line in enumerate(read_text(table).split("\n"), 1):
            if not line.strip():
                continue
            id_, name, text, *_ = [*line.split("\t"), "", ""]
            if name not in clips or not text:
                raise Wanting(
                    f"{table}, line {number}, names no clip that is in {folder}. Unpack train.tar.gz."
                )
            texts[id_][lang] = text
            entries.append(Entry(str(clips[name]), lang, text, id_, texts[id_]))
    return entries
