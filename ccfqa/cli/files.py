"""Commands on files, which need no workspace, server or key."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ccfqa.cli.options import AsJson, print_json, print_table

app = typer.Typer()


@app.command()
def screen(file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: AsJson = False) -> None:
    """Show the selection rules' verdict on each row of a source."""
    from ccfqa.languages import LANGUAGES
    from ccfqa.records import Dropped
    from ccfqa.sources import formats

    counts: Counter[str] = Counter()
    for row in formats.screen(file, LANGUAGES):
        verdict = row.reason if isinstance(row, Dropped) else "keep"
        counts[verdict] += 1
        if as_json:
            print_json({"id": row.id, "verdict": verdict})
        if isinstance(row, Dropped) and row.detail:
            typer.echo(row.detail, err=True)
    if not as_json:
        print_table(["verdict", "rows"], [[verdict, count] for verdict, count in counts.most_common()])
