"""A build's checks, run over items that were published elsewhere."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from ccfqa.languages import PIVOT, Language
from ccfqa.llm.request import Failure
from ccfqa.records import Finding, Wording
from ccfqa.text import checks, duplicates

if TYPE_CHECKING:
    from ccfqa.llm.client import Llm

Item = tuple[int, Mapping[str, Wording]]
"""An index and its cells. Two files may use the same index."""

WHOLE_ITEM = "*"
ABOUT_THE_ITEM = ("duplicate", "time-dependent")


class Line(Struct, omit_defaults=True):
    index: int | None
    lang: str
    field: str
    kind: str
    message: str
    other: int | None = None


def _line(index: int, lang: str, finding: Finding) -> Line:
    lang = WHOLE_ITEM if finding.kind in ABOUT_THE_ITEM else lang
    return Line(index, lang, finding.field, finding.kind, finding.message, finding.other)


def audit(items: Sequence[Item], languages: Mapping[str, Language]) -> Iterator[Line]:
    used = [lang for lang in languages if 2 * sum(lang in cells for _, cells in items) > len(items)]
    for index, cells in items:
        for lang, wording in cells.items():
            if lang in languages:
                cell = checks.Cell(lang, languages[lang], wording, cells[PIVOT])
                yield from (_line(index, lang, finding) for finding in checks.findings(cell))
        for lang in used:
            if lang not in cells:
                yield Line(index, lang, "question", "missing", f"The item has no {lang} cell.")
    by_position = {position: cells for position, (_, cells) in enumerate(items)}
    for pair in duplicates.find(by_position, by_position, duplicates.LIKELY):
        (index, _), (other, cells) = items[pair.item], items[pair.other]
        yield _line(index, WHOLE_ITEM, pair._replace(other=other).finding(cells[PIVOT]))


def audit_meaning(items: Sequence[Item], llm: "Llm") -> Iterator[Line]:
    from ccfqa.text import translation

    translated = [(index, cells) for index, cells in items if len(cells) > 1]
    requests = [
        translation.compare(cells[PIVOT], {lang: each for lang, each in cells.items() if lang != PIVOT})
        for _, cells in translated
    ]
    for (index, _), reply in zip(translated, llm.ask(requests), strict=True):
        if isinstance(reply, Failure):
            yield Line(index, WHOLE_ITEM, "question", "unchecked", f"Its meaning is unchecked: {reply.why}.")
        else:
            yield from (_line(index, lang, finding) for lang, each in reply for finding in each.findings())
