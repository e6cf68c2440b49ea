"""Commands that make and run a workspace."""

import logging
import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ccfqa.cli.options import AsJson, Where, open_build, print_json, print_table
from ccfqa.errors import CcfqaError

if TYPE_CHECKING:
    from ccfqa.stages.build import Build

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    download: Annotated[bool, typer.Option("--download", help="Fetch MKQA and MOOCCubeX (1.2 GB).")] = False,
) -> None:
    """Make a workspace with a commented ccfqa.toml."""
    from rich.console import Console
    from rich.progress import DownloadColumn, Progress

    from ccfqa.sources import download as sources
    from ccfqa.workspace import Workspace

    into = Workspace.create(folder).root / "data/sources"
    print(f"The workspace is {folder.resolve()}. Its settings are in ccfqa.toml.")
    if not download:
        print(f"Put source files in {into}. Add --download to fetch the paper's two:")
        print(*(f"  {url}" for url in sources.SOURCES.values()), sep="\n")
        return
    with Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True)) as bars:
        for name, url in sources.SOURCES.items():
            bar = bars.add_task(name, total=None)
            sources.download(url, into / name, partial(bars.update, bar))


@app.command()
def up(workspace: Where = None) -> None:
    """Run Prefect, Label Studio and the recorder, and resume an unfinished build, until Ctrl-C."""
    from ccfqa.services import prefect, stack
    from ccfqa.stages import prepare

    build = open_build(workspace)
    with suppress(KeyboardInterrupt), stack.running(build) as services:
        print(_addresses(build))
        if prepare.is_unfinished(build) and not build.workspace.is_running("build"):
            prefect.start_build(build.workspace)
            print("The unfinished build is being resumed.")
        else:
            name = prefect.deployment_name(build.workspace)
            print(f"Start the build with `ccfqa build` or `prefect deployment run {name}`.")
        print("Ctrl-C stops everything.", flush=True)
        narrate = _narrator(build)
        while True:
            services.keep()
            with stack.despite_the_disk():
                services.revive()
                narrate()
            time.sleep(0.5)


@app.command("build")
def build_(
    workspace: Where = None,
    estimate: Annotated[bool, typer.Option("--estimate", help="Only say what the LLM should cost.")] = False,
) -> None:
    """Drive the build to its release. Starts the services too, unless they are up."""
    from ccfqa.services import stack
    from ccfqa.stages import prepare

    build = open_build(workspace)
    prepare.check_splits(build)
    if estimate:
        prepare.connect_llm(build, for_a_run=False)
        print(prepare.estimate(build))
        return
    narrate = _narrator(build)
    with ExitStack() as cleanup:
        services = None if build.workspace.is_running("up") else cleanup.enter_context(stack.running(build))
        if services:
            log.info(_addresses(build))

        def meanwhile() -> None:
            if services:
                services.keep()
            narrate()
            time.sleep(0.5)

        print(stack.drive(build, meanwhile))


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    source: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Instead of the sample. Repeatable.")
    ] = None,
    items: Annotated[int, typer.Option(min=1, help="The size of the release.")] = 6,
    model: Annotated[str, typer.Option(help="The Whisper model.")] = "small",
    llm: Annotated[bool, typer.Option(help="With --source, use an LLM if a key or URL is set.")] = True,
) -> None:
    """Build a small release unattended, with stand-ins for people."""
    from ccfqa.demo import setup
    from ccfqa.services import stack
    from ccfqa.stages.report import report
    from ccfqa.stages.status import funnel

    build = setup.create(folder, source or [], items, model, llm and bool(source))
    cast, narrate = setup.cast(build), _narrator(build)
    with stack.running(build) as services:
        log.info(_addresses(build))

        def meanwhile() -> None:
            services.keep()
            narrate()
            if not sum(stand_in.work() for stand_in in cast):
                time.sleep(0.5)

        release = stack.drive(build, meanwhile)
    narrate()
    rows = ", ".join(f"{count} {name}" for name, count in funnel(build, build.board()).items())
    here = shlex.quote(str(build.workspace.root))
    print(f"\nSource rows: {rows}.")
    print(f"The release is in {release}")
    print("It is marked synthetic: stand-ins rechecked and recorded it.\n\nNext:")
    print(f"  ccfqa verify {shlex.quote(str(release))}")
    print(f"  ccfqa up --workspace {here}    to look around Prefect and Label Studio")
    print("  ccfqa init my-benchmark    to start a real build")
    print(f"\nSee the build and hear its clips: {report(build).as_uri()}")


@app.command()
def status(workspace: Where = None, as_json: AsJson = False) -> None:
    """Say where the build stands, and what or whom it waits for."""
    from ccfqa.stages import status as stage

    now = stage.status(open_build(workspace))
    if as_json:
        print_json(now)
        return
    print(f"The build is {now.state}{' (synthetic)' if now.synthetic else ''}: {now.headline}.\n")
    steps = list(next(iter(now.cells.values())))
    print_table(
        ["cells", *steps], [[lang, *(n or "·" for n in each.values())] for lang, each in now.cells.items()]
    )
    if now.waiting_for:
        print()
        print_table(
            ["waiting for", "to", "cells"], [[wait.who, wait.what, wait.cells] for wait in now.waiting_for]
        )
    print("\nSource rows:", ", ".join(f"{count:,} {name}" for name, count in now.rows.items()))
    if now.llm["requests"]:
        tokens = now.llm["input_tokens"] + now.llm["output_tokens"]
        print(f"LLM: {now.llm['requests']:,} requests, {tokens:,} tokens, ${now.llm['dollars']:.2f}")
    if now.complete < now.target:
        print("Estimated finish:", now.figures["estimated finish"])
    print("Last collected:", now.last_collected or "never")
    for release in now.releases:
        print(f"Release {release.version}{' (REVOKED)' if release.revoked else ''}: {release.path}")
    for warning in now.warnings:
        print("Warning:", warning)


@app.command()
def calibrate(
    workspace: Where = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Recalibrate the gate from these decisions.")
    ] = False,
) -> None:
    """Show the gate's misses and needless retakes, going by your listeners' decisions."""
    from ccfqa.stages import calibrate as stage

    build = open_build(workspace)
    if apply:
        if build.workspace.is_running("up"):
            raise CcfqaError("Stop `ccfqa up` first, so that all its parts judge by one calibration.")
        stage.recalibrate(build)
        build = open_build(workspace)
        print("Recalibrated. Takes that no listener decided are judged anew, with no new inference.")
    rates = stage.rates(build)
    print_table(["verdict", "takes", "listened to", "found misread"], [list(rate) for rate in rates])
    passed, _, sent_back = rates
    if passed.listened:
        print(
            f"Misses: {passed.misread / passed.listened:.1%} of the passed takes that were heard are misread."
        )
    if takes := sum(rate.takes for rate in rates):
        print(f"Retakes: the gate sends {sent_back.takes / takes:.1%} of takes straight back.")


def _addresses(build: "Build") -> str:
    from ccfqa.services.label_studio import ADMIN

    workspace = build.workspace
    sign_in = (
        "" if workspace.teams_studio else f"  (sign in as {ADMIN} with {workspace.keys.studio_password})"
    )
    return (
        f"\n  Prefect       {workspace.prefect_api.removesuffix('/api')}\n"
        f"  Label Studio  {workspace.studio_public_url}{sign_in}\n"
        f"  Recorder      {workspace.recorder_url}  (people join by `ccfqa speakers invite`)\n"
    )


def _narrator(build: "Build") -> Callable[[], None]:
    """Logs the build's headline and warnings when they change, at most every two seconds."""
    from ccfqa.stages.status import status

    said: set[str] = set(status(build).warnings)
    last = 0.0

    def narrate() -> None:
        nonlocal said, last
        if time.monotonic() - last > 2:
            now, last = status(build), time.monotonic()
            dropped = ", ".join(
                f"{n} {name}" for name, n in now.rows.items() if name not in ("in use", "not needed")
            )
            lines = [*([f"Dropped: {dropped}."] if dropped else []), f"[{now.headline}]", *now.warnings]
            for line in lines:
                if line not in said:
                    log.info(line)
            said = set(lines)

    return narrate
