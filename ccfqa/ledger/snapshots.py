"""Copies of the ledger, in rotation: every quarter hour for the last hour or so, and daily for a week."""

import time
from pathlib import Path

from filelock import FileLock

from ccfqa.ledger.store import Ledger

INTERVAL_SECONDS = 15 * 60
RECENT = 4
DAYS = 7


def take(ledger: Ledger, folder: Path, now: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / ".draft"
    with FileLock(folder / ".lock"):
        draft.unlink(missing_ok=True)
        try:
            ledger.copy_to(draft)
            draft.replace(folder / time.strftime("ledger-%Y%m%d-%H%M%S.sqlite", time.gmtime(now)))
        finally:
            draft.unlink(missing_ok=True)
        copies = sorted(folder.glob("ledger-*.sqlite"))
        last_of_day = {copy.name.split("-")[1]: copy for copy in copies}
        for old in set(copies[:-RECENT]) - set(list(last_of_day.values())[-DAYS:]):
            old.unlink()
