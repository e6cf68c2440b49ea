"""Commands that look after a workspace."""

from pathlib import Path
from typing import Annotated

import typer

from ccfqa.cli.options import AsJson, Where, open_build, print_json, root

app = typer.Typer()


@app.command()
def doctor(workspace: Where = None, as_json: AsJson = False) -> None:
    """Check the settings, servers, key, models, ports and disk, and say how to mend each."""
    from ccfqa.doctor import examine

    healthy = True
    for result in examine(root(workspace)):
        healthy &= result.ok
        if as_json:
            print_json(result._asdict())
        else:
            print(f"{'ok' if result.ok else 'MEND':<5}{result.check:<14}{result.said}", flush=True)
    raise typer.Exit(0 if healthy else 1)


@app.command()
def backup(folder: Annotated[Path, typer.Argument(metavar="DIR")], workspace: Where = None) -> None:
    """Copy the workspace, even while it is in use, into a new folder where its build can go on."""
    from ccfqa.stages.backup import back_up

    print(back_up(open_build(workspace), folder))
    typer.echo("Left out are secrets.env, hidden files, the servers' databases and older ledgers.", err=True)
