"""The `ccfqa` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import gc
import logging
import os
import signal
import sqlite3
import sys

import typer

from ccfqa.cli import building, care, evaluating, files, releases, speakers, sqa
from ccfqa.cli.options import choose_workspace
from ccfqa.errors import CcfqaError

app = typer.Typer(
    help="Builds spoken, multilingual factuality benchmarks by the method of the CCFQA paper.",
    callback=choose_workspace,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for module in (building, care, files, releases, evaluating):
    app.add_typer(module.app)
app.add_typer(speakers.app, name="speakers")
app.add_typer(sqa.app, name="sqa")


def main() -> None:
    # Reading a ledger makes many objects and no cycles, and looking for some took a fifth of the time.
    gc.set_threshold(500_000)
    log = logging.getLogger("ccfqa")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        app()
    except (CcfqaError, OSError, sqlite3.DatabaseError) as error:
        print(f"ccfqa: {error}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, CcfqaError) else 2)
