"""What changed between two releases, and whether their scores can be compared."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from msgspec import Struct

from ccfqa.errors import CcfqaError
from ccfqa.languages import PIVOT
from ccfqa.records import Split
from ccfqa.release.layout import CHECKSUMS, MANIFEST, read_checksums, read_manifest
from ccfqa.sources import published

Kind = Literal["added", "removed", "split", "label", "language", "question", "answer", "aliases", "audio"]
WHOLE_ITEM = "*"


class Change(Struct):
    index: int
    lang: str
    kind: Kind
    before: str | None
    after: str | None


class Comparable(Struct):
    """Whether one split's scores mean the same in both."""

    text: bool
    speech: bool
    unchanged: list[int]
    """The items on which they always do."""


class Diff(Struct):
    related: bool
    """Whether an index names the same item in both, as far as they tell."""
    changes: list[Change]
    comparable: dict[Split, Comparable]


class Placed(NamedTuple):
    split: Split
    row: published.Row
    checksums: dict[str, str]

    def sound(self, audio: str | None) -> str | None:
        """What tells one clip from another."""
        return self.checksums.get(audio or "", audio)


def diff(old: Path, new: Path) -> Diff:
    before, after = _items(old), _items(new)
    changes = [
        change
        for index in sorted(before.keys() | after.keys())
        for change in _changes(index, before.get(index), after.get(index))
    ]
    comparable = {}
    for split in get_args(Split):
        inside = {index for items in (before, after) for index, each in items.items() if each.split == split}
        # A category moves no answer, only the line that it is counted in.
        felt = [change for change in changes if change.index in inside and change.kind != "label"]
        comparable[split] = Comparable(
            text=all(change.kind == "audio" for change in felt),
            speech=not felt,
            unchanged=sorted(inside - {change.index for change in felt}),
        )
    canaries = {read_manifest(each).about.canary for each in (old, new) if (each / MANIFEST).exists()}
    return Diff(len(canaries) < 2, changes, comparable)


def _items(folder: Path) -> dict[int, Placed]:
    """The published benchmark has no manifest, and can be compared all the same."""
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    files = {split: folder / f"{split}.jsonl" for split in get_args(Split)}
    if absent := [path.name for path in files.values() if not path.is_file()]:
        raise CcfqaError(f"{folder} is not a release: it has no {absent[0]}.")
    checksums = read_checksums(folder) if (folder / CHECKSUMS).exists() else {}
    return {
        index: Placed(split, row, checksums)
        for split, path in files.items()
        for index, row in published.read_split(path).items()
    }


def _changes(index: int, old: Placed | None, new: Placed | None) -> Iterator[Change]:
    if not (old and new):
        yield Change(index, WHOLE_ITEM, "removed" if old else "added", _gist(old), _gist(new))
        return
    pairs: list[tuple[str, Kind, str | None, str | None]] = [
        (WHOLE_ITEM, "split", old.split, new.split),
        (WHOLE_ITEM, "label", old.row.label, new.row.label),
    ]
    for lang in old.row.cells | new.row.cells:
        one, other = old.row.cells.get(lang), new.row.cells.get(lang)
        if not (one and other):
            pairs.append((lang, "language", one.question if one else None, other.question if other else None))
            continue
        pairs += [
            (lang, "question", one.question, other.question),
            (lang, "answer", one.wording.answer, other.wording.answer),
            (lang, "aliases", " | ".join(one.aliases), " | ".join(other.aliases)),
        ]
        if old.sound(one.audio) != new.sound(other.audio):
            yield Change(index, lang, "audio", one.audio, other.audio)
    yield from (Change(index, *pair) for pair in pairs if pair[2] != pair[3])


def _gist(item: Placed | None) -> str | None:
    return f"{item.split}: {item.row.cells[PIVOT].question}" if item else None
