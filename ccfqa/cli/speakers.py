"""Commands on people: speakers, and reviewers and listeners too."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from ccfqa.cli.options import AsJson, Where, open_build, print_json, print_table
from ccfqa.errors import Wanting

app = typer.Typer(help="Invite and manage speakers, reviewers and listeners.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(metavar="PSEUDONYM")]


@app.command()
def invite(
    language: Annotated[str, typer.Argument(metavar="LANG")],
    role: Literal["speaker", "reviewer", "listener"] = "speaker",
    gender: Annotated[
        Literal["female", "male", "other", "undisclosed"], typer.Option(help="As they declare it.")
    ] = "undisclosed",
    workspace: Where = None,
) -> None:
    """Print a new pseudonym and its personal link. Note whose it is: the ledger keeps no names."""
    from ccfqa.stages import people

    print(*people.invite(open_build(workspace), role, language.lower(), gender))


@app.command()
def reissue(name: Name, workspace: Where = None) -> None:
    """Print a new link for somebody. Their old one stops working."""
    from ccfqa.stages import people

    print(name, people.reissue(open_build(workspace), name))


@app.command("list")
def list_(workspace: Where = None, as_json: AsJson = False) -> None:
    """List everybody, with how much each speaker has recorded and has left."""
    board = open_build(workspace).board()
    recorded = Counter(
        c.take.speaker for item in board.live for c in item.cells.values() if c.take and c.step == "done"
    )
    queued = Counter(cell.speaker for _, cell in board.at("record"))
    header = ["pseudonym", "role", "language", "gender", "state", "recorded", "queued"]
    rows: list[list[object]] = [
        [
            p.name,
            p.role,
            p.lang,
            p.gender,
            "invited" if p.state == "active" and not p.accounts else p.state,
            recorded[p.name],
            queued[p.name],
        ]
        for p in board.people.values()
    ]
    if as_json:
        for row in rows:
            print_json(dict(zip(header, row, strict=True)))
    else:
        print_table(header, rows)


@app.command()
def pause(name: Name, workspace: Where = None) -> None:
    """Share a speaker's queue among the others. Their takes stay."""
    from ccfqa.stages import people

    people.set_state(open_build(workspace), name, "paused")


@app.command()
def resume(name: Name, workspace: Where = None) -> None:
    """Give a paused speaker work again."""
    from ccfqa.stages import people

    people.set_state(open_build(workspace), name, "active")


@app.command()
def withdraw(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    workspace: Where = None,
) -> None:
    """Erase a speaker's takes, queue those cells again, and revoke the releases with their voice."""
    from ccfqa.stages import people

    build = open_build(workspace)
    if not yes:
        typer.confirm(f"Erase every take of {name}? This cannot be undone.", abort=True, err=True)
    versions = people.withdraw(build, name)
    print(f"{name} has withdrawn. Their takes are erased, and the next build records those cells again.")
    print("Left for you to delete:")
    for version in versions:
        print(
            f"- the revoked release {build.workspace.releases / version}, here and wherever it was published"
        )
    print("- their account in Label Studio, and any copy of recordings/ or of the report kept elsewhere")
    print("- any `ccfqa backup`, and any LLM-SQA checkpoint that was trained on those releases")
    print(f"- the transcripts in {build.workspace.backups}, unless you let them rotate out")


@app.command()
def script(name: Name, workspace: Where = None) -> None:
    """Print a speaker's queue as CSV, for recording in a studio."""
    from ccfqa.stages import scripts

    print(scripts.export(open_build(workspace), name), end="")


@app.command("import")
def import_(
    name: Name, folder: Annotated[Path, typer.Argument(metavar="DIR")], workspace: Where = None
) -> None:
    """Import a folder of recordings, each named as in the speaker's script."""
    from ccfqa.stages import scripts

    outcomes = list(scripts.import_folder(open_build(workspace), name, folder))
    print_table(["file", "outcome"], [[each.file, each.message] for each in outcomes])
    if refused := sum(not each.taken for each in outcomes):
        raise Wanting(f"{refused} of {len(outcomes)} files were not imported.")
