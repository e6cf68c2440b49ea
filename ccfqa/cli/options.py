"""What the commands share."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ccfqa.settings import Settings
    from ccfqa.stages.build import Build

Where = Annotated[
    Path | None, typer.Option("--workspace", "-w", metavar="DIR", help="The workspace, if not this folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_before_the_command: list[Path] = []


def choose_workspace(workspace: Where = None) -> None:
    _before_the_command[:] = [workspace] if workspace else []


def root(workspace: Path | None) -> Path:
    """The option counts before or after the command. Without it, a folder inside a workspace will do."""
    if named := workspace or next(iter(_before_the_command), None):
        return named
    here = Path.cwd()
    return next((folder for folder in [here, *here.parents] if (folder / "ccfqa.toml").is_file()), here)


def open_build(workspace: Path | None) -> "Build":
    from ccfqa.stages.build import Build
    from ccfqa.workspace import Workspace

    return Build(Workspace(root(workspace)))


def optional_settings(workspace: Path | None) -> "Settings":
    """The workspace's if there is one, for its own languages; otherwise the defaults."""
    from ccfqa import settings

    path = root(workspace) / "ccfqa.toml"
    return settings.load(path) if workspace or path.exists() else settings.Settings()


def optional_secret(workspace: Path | None, name: str) -> str:
    from ccfqa.workspace import Workspace

    folder = root(workspace)
    return Workspace(folder).secret(name) if (folder / "ccfqa.toml").exists() else os.environ.get(name, "")


def release_folder(named: Path | None, workspace: Path | None) -> Path:
    """A path as it is. A bare version, or nothing, means one of the workspace's releases."""
    if named and (named.exists() or not re.fullmatch(r"\d+\.\d+\.\d+", str(named))):
        return named
    from ccfqa.workspace import Workspace

    return Workspace(root(workspace)).release(str(named or ""))


def print_json(value: object) -> None:
    import msgspec

    sys.stdout.write(msgspec.json.encode(value).decode() + "\n")


def print_table(header: list[str], rows: Sequence[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [header, *([str(value) for value in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print(
            "  "
            + "  ".join(
                set_cell_size(value, width) for value, width in zip(line, widths, strict=True)
            ).rstrip()
        )
