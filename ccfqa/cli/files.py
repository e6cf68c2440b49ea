"""Commands on files, which need no workspace, server or key."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ccfqa.cli.options import AsJson, Where, open_build, optional_settings, print_json, print_table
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


def _connect(workspace: Path | None) -> "Llm":
    from ccfqa.stages import prepare

    build = open_build(workspace)
    prepare.connect_llm(build)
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
