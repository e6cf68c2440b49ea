"""Commands that ask a model, and judge and score its responses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from ccfqa.cli.options import (
    AsJson,
    Where,
    optional_secret,
    optional_settings,
    print_json,
    print_table,
    release_folder,
)
from ccfqa.errors import CcfqaError

if TYPE_CHECKING:
    from ccfqa.evaluating import Endpoint

E = TypeVar("E", bound="Endpoint")

app = typer.Typer()
Url = Annotated[
    str, typer.Option(metavar="URL", help="An OpenAI-compatible server, such as http://host:8000/v1.")
]
KeyFrom = Annotated[str, typer.Option(metavar="NAME", help="The variable with the key for --url.")]
Parameters = Annotated[str | None, typer.Option(metavar="JSON", help="Sent with each request.")]
Prices = Annotated[
    tuple[float, float] | None, typer.Option(metavar="IN OUT", help="Dollars a million tokens.")
]
Concurrency = Annotated[int | None, typer.Option(metavar="N", help="Requests in flight at once.")]
Budget = Annotated[float | None, typer.Option(metavar="DOLLARS")]
Files = list[Path] | None


def _listed(name: str, help_: str) -> Any:
    return typer.Option(f"--{name}", metavar="A,B", help=help_)


@app.command("eval")
def eval_(
    release: Annotated[Path | None, typer.Argument(metavar="[RELEASE]", help="Or a published file.")] = None,
    model: Annotated[str, typer.Option(metavar="NAME", help="On the server, or an LLM-SQA checkpoint.")] = "",
    url: Url = "",
    python: Annotated[str, typer.Option(metavar="MODULE:NAME", help="A Python object, instead.")] = "",
    whisper: Annotated[
        str, typer.Option(metavar="SIZE", help="Ask spoken questions as Whisper hears them.")
    ] = "",
    tasks: Annotated[
        list[str] | None, _listed("tasks", "Of qa, xqa, sqa and xsqa. All that can run.")
    ] = None,
    languages: Annotated[list[str] | None, _listed("languages", "Of the questions.")] = None,
    answer_in: Annotated[list[str] | None, _listed("answer-in", "If not the same as --languages.")] = None,
    items: Annotated[list[str] | None, _listed("items", "By index.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Only so many items.")] = None,
    split: Literal["test", "valid"] = "test",
    out: Annotated[str, typer.Option(metavar="FILE", help="Run again, it goes on in this file.")] = "",
    key_from: KeyFrom = "",
    parameters: Parameters = None,
    prices: Prices = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    workspace: Where = None,
) -> None:
    """Ask a model a benchmark's questions, as text and as speech."""
    options = dict(locals())
    from ccfqa.evaluating import Evaluation, evaluate

    for name in ("tasks", "languages", "answer_in", "items"):
        options[name] = ",".join(options[name] or []).lower().replace(",", " ").split()
    job, folder = _checked(Evaluation, options), release_folder(release, workspace)
    secret = partial(optional_secret, workspace)
    with _progress() as show:
        path, tally = evaluate(
            job, folder, Path(), optional_settings(workspace), secret,
            lambda now: show(now.answered + now.failed, now.total, now),
        )  # fmt: skip
    typer.echo(f"{tally}.", err=True)
    print(path)


@app.command()
def judge(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    model: Annotated[str, typer.Option(metavar="NAME", help="The paper's is google/gemma-3-27b-it.")],
    url: Url = "",
    key_from: KeyFrom = "",
    parameters: Parameters = None,
    prices: Prices = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    workspace: Where = None,
) -> None:
    """Add an LLM's verdict, as `acc`, to each response in a file that lacks one."""
    options = dict(locals())
    from ccfqa.evaluating import Endpoint, judge_file

    endpoint, secret = _checked(Endpoint, options), partial(optional_secret, workspace)
    with _progress() as show:
        said = judge_file(
            file,
            endpoint,
            optional_settings(workspace),
            secret,
            lambda done, of: show(done, of, f"{done:,} of {of:,} judged"),
        )
    print(said)


@app.command()
def score(
    files: Annotated[Files, typer.Argument(metavar="FILE...", help="One model's responses.")] = None,
    text: Annotated[
        Files, typer.Option(metavar="FILE", help="Asked as text, whatever its src_audio.")
    ] = None,
    against: Annotated[Files, typer.Option(metavar="FILE", help="Another model's responses.")] = None,
    against_text: Annotated[Files, typer.Option(metavar="FILE", help="As --text, for that model.")] = None,
    benchmark: Annotated[
        Path | None, typer.Option(metavar="RELEASE", help="For categories and the like.")
    ] = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page too.")] = None,
    workspace: Where = None,
) -> None:
    """Score responses: F1, strict F1 and accuracy, by task, language, category and length."""
    from ccfqa.evaluation import marks, scores, tables
    from ccfqa.evaluation.questions import Benchmark

    if not (files or text):
        raise CcfqaError("Name a file of responses, such as `ccfqa eval` writes.")
    languages = optional_settings(workspace).known_languages
    sides = [marks.gather(files or [], text or [], languages)]
    if against or against_text:
        sides.append(marks.gather(against or [], against_text or [], languages))
    for rows in sides if benchmark else []:
        marks.complete(rows, Benchmark.open(release_folder(benchmark, workspace)))
    found = scores.score(*(marks.mark(rows, languages) for rows in sides))
    if html:
        from ccfqa.evaluation import page

        typer.echo(page.write(html, found, sides[0][0].model or (files or text or [])[0].stem), err=True)
    if as_json:
        print_json(found)
    elif markdown:
        print(tables.markdown(found), end="")
    else:
        print(tables.note(found))
        for title, header, lines in tables.tables(found):
            print(f"\n{title}")
            print_table(header, lines)


def _checked(kind: type[E], options: dict[str, Any]) -> E:
    import json

    from pydantic import ValidationError

    try:
        options["parameters"] = json.loads(options["parameters"] or "null")
        return kind.model_validate({name: options[name] for name in kind.model_fields})
    except ValidationError as error:
        first = error.errors()[0]
        raise CcfqaError(f"--{str(first['loc'][0]).replace('_', '-')}: {first['msg']}.") from None
    except ValueError as error:
        raise CcfqaError(f"--parameters is not JSON: {error}.") from None


@contextmanager
def _progress() -> Iterator[Callable[[int, int, object], None]]:
    """A bar on a terminal, and a line now and then in a log."""
    import time

    from rich.console import Console
    from rich.progress import Progress

    console, shown = Console(stderr=True), time.monotonic()
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task("", total=None)

        def show(done: int, total: int, said: object) -> None:
            nonlocal shown
            if time.monotonic() - shown > (0.1 if console.is_terminal else 10):
                shown = time.monotonic()
                bars.update(bar, completed=done, total=total, description=str(said))
                if not console.is_terminal:
                    typer.echo(said, err=True)

        yield show
