"""Commands on files, which need no workspace, server or key."""

import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, get_args

import typer

from ccfqa.cli.options import AsJson, Where, open_build, optional_settings, print_json, print_table, root
from ccfqa.errors import CcfqaError

if TYPE_CHECKING:
    from ccfqa.llm.client import Llm
    from ccfqa.text.audit import Line

EXAMPLES = 3

app = typer.Typer()


@app.command()
def screen(
    file: Annotated[Path, typer.Argument(metavar="FILE")], as_json: AsJson = False, workspace: Where = None
) -> None:
    """Show the selection rules' verdict on each row of a source."""
    from ccfqa.records import Dropped
    from ccfqa.sources import formats

    counts: Counter[str] = Counter()
    for row in formats.screen(file, optional_settings(workspace).known_languages):
        verdict = row.reason if isinstance(row, Dropped) else "keep"
        counts[verdict] += 1
        if as_json:
            print_json({"id": row.id, "verdict": verdict})
        if isinstance(row, Dropped) and row.detail:
            typer.echo(row.detail, err=True)
    if not as_json:
        print_table(["verdict", "rows"], [[verdict, count] for verdict, count in counts.most_common()])


@app.command()
def audit(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    as_json: AsJson = False,
    llm: Annotated[bool, typer.Option("--llm", help="Check meaning too, with the workspace's LLM.")] = False,
    workspace: Where = None,
) -> None:
    """Find defects and duplicates in files of the published format."""
    from ccfqa.sources.published import read_items
    from ccfqa.text import audit as auditing

    settings = optional_settings(workspace)
    items, malformed = read_items(files)
    lines = [auditing.Line(None, auditing.WHOLE_ITEM, "question", "malformed", each) for each in malformed]
    lines += auditing.audit(items, settings.known_languages)
    if llm:
        lines += auditing.audit_meaning(items, _connect(workspace))
    if as_json:
        for line in lines:
            print_json(line)
    else:
        flawed = len({line.index for line in lines} - {None})
        print(f"{flawed:,} of {len(items):,} items have a finding.")
        _summarise(lines)
    raise typer.Exit(1 if lines else 0)


@app.command()
def check(
    manifest: Annotated[Path, typer.Argument(metavar="MANIFEST", help="Lines of {id, audio, lang, text}.")],
    model: Annotated[str | None, typer.Option(help="A Whisper size, repository or folder.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of standard output.")] = None,
    workspace: Where = None,
) -> None:
    """Check recordings against their scripts: pass, listen or rerecord."""
    from rich.console import Console
    from rich.progress import track

    from ccfqa.files import json_lines
    from ccfqa.records import Verdict
    from ccfqa.speech import manifest as manifests
    from ccfqa.speech import weights
    from ccfqa.speech.verdict import Judge

    settings = optional_settings(workspace)
    in_workspace = (root(workspace) / "ccfqa.toml").exists()
    judge = open_build(workspace).judge if in_workspace else Judge(settings.speech)
    model, folder = (model, Path()) if model else (settings.speech.model, root(workspace))
    languages = settings.known_languages
    entries = manifests.read(manifest, languages)
    if out and out.exists() and out.samefile(manifest):
        raise CcfqaError(f"--out would overwrite the manifest {manifest}. Name another file.")
    weights.require_languages(model, folder, {entry.lang: languages[entry.lang] for entry in entries})
    counts: Counter[str] = Counter()
    from ccfqa.speech.recognizer import Recognizer

    with out.open("wb") if out else nullcontext(sys.stdout.buffer) as file:
        results = manifests.check(entries, languages, Recognizer(model, folder), judge, model)
        for result in track(
            results, "Checking", len(entries), console=Console(stderr=True), transient=True, disable=not out
        ):
            counts[result.verdict] += 1
            file.write(json_lines([result]))
            file.flush()
    typer.echo(", ".join(f"{counts[verdict]} {verdict}" for verdict in get_args(Verdict)), err=True)


def _connect(workspace: Path | None) -> "Llm":
    from ccfqa.stages import prepare

    build = open_build(workspace)
    prepare.connect_llm(build, for_a_run=False)
    if not build.llm:
        raise CcfqaError("--llm needs OPENAI_API_KEY, or llm.base_url in ccfqa.toml.")
    return build.llm


def _summarise(lines: "list[Line]") -> None:
    for kind, count in Counter(line.kind for line in lines).most_common():
        found = [line for line in lines if line.kind == kind]
        languages = ", ".join(f"{lang} {n}" for lang, n in Counter(line.lang for line in found).most_common())
        print(f"\n{kind}: {count}" + (f" ({languages})" if found[0].lang != "*" else ""))
        for line in list({line.message: line for line in reversed(found)}.values())[-EXAMPLES:]:
            where = f"item {line.index} {line.lang} {line.field}: " if line.index is not None else ""
            print(f"  {where.replace(' * question', '')}{line.message}")
    if lines:
        print("\nAdd --json for every finding.")
