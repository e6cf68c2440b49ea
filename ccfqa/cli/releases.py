"""Commands on releases."""

from pathlib import Path
from typing import Annotated

import typer

from ccfqa.cli.options import (
    AsJson,
    Where,
    open_build,
    optional_secret,
    print_json,
    print_table,
    release_folder,
)
from ccfqa.errors import CcfqaError, Wanting

app = typer.Typer()
Index = Annotated[int, typer.Argument(metavar="INDEX")]
Why = Annotated[str, typer.Option(metavar="TEXT", help="A note. It is kept, and is not released.")]
NEXT = "The next build does what this needs, and freezes the next version."


@app.command()
def freeze(workspace: Where = None) -> None:
    """Freeze a complete build, or list what it lacks."""
    from ccfqa.stages import freeze, prepare

    build = open_build(workspace)
    prepare.check_splits(build)
    print(freeze.freeze(build))


@app.command()
def verify(release: Annotated[Path, typer.Argument(metavar="DIR")], workspace: Where = None) -> None:
    """Check a release's files, cells and clips."""
    from ccfqa.release.layout import read_manifest
    from ccfqa.release.verify import problems

    folder = release_folder(release, workspace)
    if found := problems(folder):
        print(*found, sep="\n")
        raise Wanting(f"{folder} does not verify.")
    manifest = read_manifest(folder)
    items = sum(manifest.splits.values())
    print(
        f"Release {manifest.version} is whole: {items} items in {len(manifest.languages)} languages, "
        f"{items * len(manifest.spoken)} clips.{' It is synthetic.' if manifest.about.synthetic else ''}"
    )


@app.command()
def correct(
    index: Index,
    language: Annotated[str, typer.Argument(metavar="LANG")],
    question: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    answer: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    alias: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Repeat it to give all.")] = None,
    recheck: Annotated[bool, typer.Option("--recheck", help="Send the text back to a reviewer.")] = False,
    rerecord: Annotated[bool, typer.Option("--rerecord", help="Ask for a new take.")] = False,
    why: Why = "",
    workspace: Where = None,
) -> None:
    """Correct one cell of an item, or have it rechecked or recorded again."""
    from ccfqa.stages import amend

    reworded = (question, answer, alias) != (None, None, None)
    if not (reworded or recheck or rerecord):
        raise CcfqaError("Give --question, --answer, --alias, --recheck or --rerecord.")
    build, lang = open_build(workspace), language.lower()
    with build.ledger.transaction():
        if rerecord:
            amend.rerecord(build, index, lang, why)
        if reworded:
            amend.correct(build, index, lang, question, answer, alias)
        if recheck:
            amend.recheck(build, index, lang, why)
    print(f"The {lang} cell of item {index} is open again. {NEXT}")


@app.command()
def retire(
    index: Index,
    why: Why = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    workspace: Where = None,
) -> None:
    """Take an item out of later versions. The next candidate takes its place."""
    from ccfqa.stages import amend

    build = open_build(workspace)
    question = amend.find(build.board(), index).english.wording.question
    if not yes:
        typer.confirm(f"Retire item {index}, “{question}”? This cannot be undone.", abort=True, err=True)
    amend.retire(build, index, why)
    print(f"Item {index} is retired. {NEXT}")


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="A")],
    new: Annotated[Path, typer.Argument(metavar="B")],
    as_json: AsJson = False,
    workspace: Where = None,
) -> None:
    """Say what changed between two releases, and whether their scores can be compared."""
    from ccfqa.release import diff as diffs

    found = diffs.diff(release_folder(old, workspace), release_folder(new, workspace))
    if as_json:
        print_json(found)
        return
    if not found.related:
        print("These come from different builds, so one index may name two unrelated items.\n")
    for change in found.changes:
        where = f"item {change.index}" + ("" if change.lang == diffs.WHOLE_ITEM else f" {change.lang}")
        sides = [f"“{side}”" for side in (change.before, change.after) if side is not None]
        print(f"{where} {change.kind}: {' → '.join(sides)}")
    print(f"\nChanges: {len(found.changes):,}." if found.changes else "No item changed.")
    said = {True: "comparable", False: "not comparable"}
    print_table(
        ["split", "text scores", "speech scores", "unchanged items"],
        [[name, said[c.text], said[c.speech], len(c.unchanged)] for name, c in found.comparable.items()],
    )


@app.command()
def publish(
    release: Annotated[
        Path | None, typer.Argument(metavar="[RELEASE]", help="The newest unless named.")
    ] = None,
    repo: Annotated[str | None, typer.Option(metavar="OWNER/NAME", help="A dataset on the hub.")] = None,
    archive: Annotated[Path | None, typer.Option(metavar="FILE", help="A .tar, .tar.gz or .zip.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Let anybody see the dataset.")] = False,
    synthetic: Annotated[bool, typer.Option("--synthetic", help="Even if stand-ins made it.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Verify, and send nothing.")] = False,
    workspace: Where = None,
) -> None:
    """Upload a release to the Hugging Face hub as a tagged version, or pack it into one file."""
    from ccfqa.release.publish import publish

    folder, token = release_folder(release, workspace), optional_secret(workspace, "HF_TOKEN")
    print(publish(folder, repo, archive, public=public, synthetic=synthetic, dry_run=dry_run, token=token))


@app.command()
def report(
    release: Annotated[Path | None, typer.Argument(metavar="[RELEASE]", help="Instead of the build.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of report.html.")] = None,
    workspace: Where = None,
) -> None:
    """Write one page that shows the build, or a release, at a glance."""
    from ccfqa.report import overview
    from ccfqa.stages import report as stage

    if release:
        print(overview.of_release(release_folder(release, workspace), out))
    else:
        print(stage.report(open_build(workspace), out))
