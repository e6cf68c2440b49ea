"""The one way that text enters the ledger."""

from ccfqa.ledger.facts import Text
from ccfqa.records import Origin, Wording
from ccfqa.stages.build import Build
from ccfqa.text.mend import mend


def add_text(
    build: Build,
    item: int,
    lang: str,
    wording: Wording,
    origin: Origin,
    author: str = "",
    prompt: str = "",
    basis: int | None = None,
) -> None:
    """Mechanical faults are mended first, and the wording as it arrived is kept beside the result."""
    mended = mend(wording)
    build.ledger.add(
        Text(
            item=item,
            lang=lang,
            wording=mended,
            origin=origin,
            author=author,
            prompt=prompt,
            basis=basis,
            unmended=wording if mended != wording else None,
        )
    )
