"""LLM-SQA, the paper's spoken question answering model. Building or running it needs the `sqa` extra."""

from importlib.util import find_spec

from ccfqa.errors import CcfqaError


def require_extra() -> None:
    if not all(map(find_spec, ("accelerate", "peft", "transformers"))):
        raise CcfqaError("LLM-SQA needs the sqa extra. In ccfqa's folder, run: pip install '.[sqa]'")
