"""Builds the model, with weights or without, and turns clips and text into its input."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.models.whisper.modeling_whisper import WhisperEncoder

from ccfqa.errors import CcfqaError
from ccfqa.settings import Architecture
from ccfqa.speech import audio, weights
from ccfqa.sqa.model import IGNORED, SpeechLlm
from ccfqa.sqa.prompts import Example

transformers.logging.disable_progress_bar()

_PAPER = Architecture()
# The paper's two models, so that planning needs no network.
SHAPES: dict[str, Callable[[], Any]] = {
    weights.repository_of(_PAPER.encoder): lambda: transformers.WhisperConfig(
        d_model=1280, encoder_layers=32, encoder_attention_heads=20, encoder_ffn_dim=5120, num_mel_bins=128
    ),
    _PAPER.llm: lambda: transformers.Gemma2Config(
        hidden_size=3584, intermediate_size=14336, num_hidden_layers=42, num_attention_heads=16,
        num_key_value_heads=8, head_dim=256, vocab_size=256_000,
    ),
}  # fmt: skip


def dtype() -> torch.dtype:
    """Of the frozen weights."""
    fast = (
        torch.cuda.is_bf16_supported()
        if torch.cuda.is_available()
        else torch.cpu.get_capabilities().get("avx512_bf16")
    )
    return torch.bfloat16 if fast else torch.float32


def _fetched(kind: Any, name: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        why = str(error).strip().partition("\n")[0][:200]
        raise CcfqaError(
            f"Cannot load {name} ({why}). Check sqa.encoder, sqa.llm and the network."
        ) from error


def untrained(architecture: Architecture, device: str = "meta") -> SpeechLlm:
    """With random weights or, on the meta device, none."""
    hears, tells = (
        SHAPES[name]() if name in SHAPES else _fetched(transformers.AutoConfig, name)
        for name in (architecture.encoder, architecture.llm)
    )
    with torch.device(device):
        llm = transformers.AutoModelForCausalLM.from_config(tells, dtype=dtype())
        return SpeechLlm(architecture, WhisperEncoder(hears).to(dtype()), llm, lora=True)


def pretrained(architecture: Architecture, lora: bool) -> SpeechLlm:
    encoder = _fetched(transformers.WhisperModel, architecture.encoder, dtype=dtype()).encoder
    return SpeechLlm(
        architecture,
        encoder,
        _fetched(transformers.AutoModelForCausalLM, architecture.llm, dtype=dtype()),
        lora,
    )


class Processor:
    def __init__(self, architecture: Architecture, model: SpeechLlm) -> None:
        self._mel = transformers.WhisperFeatureExtractor(
            model.encoder.config.num_mel_bins, chunk_length=architecture.window
        )
        self.tokenizer = _fetched(transformers.AutoTokenizer, architecture.llm)
        self.end: int = self.tokenizer.eos_token_id
        self._start = self.end if self.tokenizer.bos_token_id is None else self.tokenizer.bos_token_id

    def features(self, paths: Sequence[Path]) -> Tensor:
        clips = [audio.load(path) for path in paths]
        for path, clip in zip(paths, clips, strict=True):
            if len(clip) > self._mel.n_samples:
                raise audio.TooLong(
                    f"{path} is longer than the {self._mel.chunk_length} seconds that the model hears."
                )
        return torch.from_numpy(np.asarray(self._mel(clips, sampling_rate=audio.RATE)["input_features"]))

    def prompt(self, text: str) -> list[int]:
        return [self._start, *self._tokens(text)]

    def _tokens(self, text: str) -> list[int]:
        # A text that spells out a special token is still just text.
        return list(self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def batch(self, examples: Sequence[Example]) -> dict[str, Tensor]:
        """The loss is on the target only."""
        parts = [(self.prompt(each.prompt), [*self._tokens(each.target), self.end]) for each in examples]
        tokens = [torch.tensor(prompt + target) for prompt, target in parts]
        labels = [torch.tensor([IGNORED] * len(prompt) + target) for prompt, target in parts]
        return {
            "features": self.features([Path(each.audio) for each in examples]),
            "tokens": pad_sequence(tokens, batch_first=True, padding_value=self.end),
            "labels": pad_sequence(labels, batch_first=True, padding_value=IGNORED),
        }
