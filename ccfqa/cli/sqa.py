"""Commands on LLM-SQA."""

from pathlib import Path
from typing import Annotated

import typer

from ccfqa.cli.options import AsJson, Where, optional_settings, print_json, print_table, root
from ccfqa.errors import CcfqaError

app = typer.Typer(
    help="Train and run LLM-SQA, the paper's spoken question answering model.", no_args_is_help=True
)


@app.command()
def plan(workspace: Where = None, as_json: AsJson = False) -> None:
    """Count the configured model's parameters, with no weights."""
    from ccfqa.sqa import layout, require_extra

    settings = optional_settings(workspace).sqa
    require_extra()
    from ccfqa.sqa.loading import untrained

    counts = untrained(layout.located(settings, root(workspace))).counts()
    if as_json:
        print_json({"parameters": counts, "settings": settings.model_dump()})
        return
    parts = {
        "encoder": ("never", f"Whisper {settings.encoder}"),
        "adapter": (
            "in every stage",
            f"{settings.queries} queries of {settings.width}, {settings.layers} layers",
        ),
        "llm": ("never", settings.llm),
        "lora": ("from translation on", f"r {settings.lora_rank}, alpha {settings.lora_alpha}"),
    }
    print_table(
        ["part", "parameters", "trained", ""], [[name, f"{n:,}", *parts[name]] for name, n in counts.items()]
    )


@app.command()
def train(workspace: Where = None) -> None:
    """Train the stages in order, going on where an earlier run stopped."""
    from ccfqa.sqa import training
    from ccfqa.workspace import Workspace

    print(training.train(Workspace(root(workspace))))


@app.command()
def ask(
    clip: Annotated[Path, typer.Argument(metavar="CLIP")],
    answer_in: Annotated[str, typer.Option(metavar="LANG")] = "eng",
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Instead of the workspace's.")
    ] = None,
    as_json: AsJson = False,
    workspace: Where = None,
) -> None:
    """Answer one spoken question."""
    from ccfqa.languages import language_code
    from ccfqa.speech import audio
    from ccfqa.sqa import layout, require_extra

    settings = optional_settings(workspace)
    try:
        lang = language_code(answer_in, settings.known_languages)
    except ValueError as error:
        raise CcfqaError(f"{error}.") from None
    # Found wanting now, not after a minute of loading.
    audio.load(clip)
    folder = layout.checkpoint(checkpoint or root(workspace) / settings.sqa.out)
    require_extra()
    from ccfqa.sqa.answerer import LlmSqa

    (reply,) = LlmSqa(folder).reply([clip], lang)
    if as_json:
        print_json(reply._asdict())
    else:
        typer.echo(
            f"Understood as “{reply.question}”, and answered in English as “{reply.english}”.", err=True
        )
        print(reply.answer)


@app.command()
def demo(folder: Annotated[Path, typer.Argument(metavar="DIR")]) -> None:
    """Train a very small model on sample questions, and show that it listens."""
    from ccfqa.demo import sqa
    from ccfqa.sqa import training

    workspace = sqa.create(folder)
    checkpoint = training.train(workspace)
    heard, shuffled, clip = sqa.examine(workspace)
    print(f"The checkpoint is {checkpoint}")
    print(f"On new renderings of its training questions it gets {heard:.0%} right.")
    print(f"With the audio shuffled among the questions, it gets {shuffled:.0%}.")
    print(f"Try: ccfqa sqa ask {clip} --workspace {workspace.root}")
