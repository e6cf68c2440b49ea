"""Commands on releases."""

from pathlib import Path
from typing import Annotated

import typer

from ccfqa.cli.options import Where, open_build
from ccfqa.errors import Wanting

app = typer.Typer()


@app.command()
def freeze(workspace: Where = None) -> None:
    """Freeze a complete build, or list what it lacks."""
    from ccfqa.stages import freeze, prepare

    build = open_build(workspace)
    prepare.check_splits(build)
    print(freeze.freeze(build))


@app.command()
def verify(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Check a release's files, cells and clips."""
    from ccfqa.release.verify import problems, read_manifest

    if found := problems(folder):
        print(*found, sep="\n")
        raise Wanting(f"{folder} does not verify.")
    manifest = read_manifest(folder)
    items = sum(manifest.splits.values())
    print(
        f"Release {manifest.version} is whole: {items} items in {len(manifest.languages)} languages, "
        f"{items * len(manifest.spoken)} clips.{' It is synthetic.' if manifest.synthetic else ''}"
    )
