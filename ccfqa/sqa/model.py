"""A frozen Whisper encoder, a Q-Former and an MLP, and a frozen LLM with LoRA."""

from collections.abc import Mapping
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor, nn
from transformers import Blip2QFormerConfig, Blip2QFormerModel

from ccfqa.errors import CcfqaError
from ccfqa.settings import Architecture

FRAMES_A_SECOND = 50
IGNORED = -100
# Where an LLM fuses its query, key and value projections, LoRA goes on the one that it has.
PROJECTIONS = ("q_proj", "v_proj", "qkv_proj", "query_key_value", "c_attn", "Wqkv", "wqkv")


class Adapter(nn.Module):
    def __init__(self, architecture: Architecture, hears: int, tells: int) -> None:
        super().__init__()
        config = Blip2QFormerConfig(
            hidden_size=architecture.width,
            num_hidden_layers=architecture.layers,
            num_attention_heads=architecture.width // 64,
            intermediate_size=4 * architecture.width,
            encoder_hidden_size=hears,
        )
        self.queries = nn.Parameter(torch.randn(1, architecture.queries, architecture.width))
        self.qformer = Blip2QFormerModel(config)
        self.mlp = nn.Sequential(
            nn.Linear(architecture.width, architecture.hidden),
            nn.ReLU(),
            nn.Linear(architecture.hidden, tells),
        )

    def forward(self, heard: Tensor) -> Tensor:
        queries = self.queries.expand(len(heard), -1, -1)
        told: Tensor = self.mlp(
            self.qformer(query_embeds=queries, encoder_hidden_states=heard).last_hidden_state
        )
        return told


class SpeechLlm(nn.Module):
    def __init__(self, architecture: Architecture, encoder: Any, llm: Any, lora: bool) -> None:
        super().__init__()
        self.encoder: Any = _with_window(encoder, architecture.window).requires_grad_(False)
        self.llm: Any = llm.requires_grad_(False)
        self.adapter = Adapter(architecture, encoder.config.d_model, llm.get_input_embeddings().embedding_dim)
        if lora:
            _add_lora(llm, architecture)

    def embed(self, features: Tensor, tokens: Tensor) -> Tensor:
        """The first token, which opens a text, then the speech, then the other tokens."""
        with torch.no_grad():
            heard = self.encoder(features.to(self.encoder.dtype)).last_hidden_state
        text = self.llm.get_input_embeddings()(tokens)
        return torch.cat([text[:, :1], self.adapter(heard.float()).to(text.dtype), text[:, 1:]], dim=1)

    def forward(self, features: Tensor, tokens: Tensor, labels: Tensor) -> dict[str, Tensor]:
        # Padding comes last, where a causal model never looks. Only the text needs logits.
        kept = tokens.shape[1]
        logits = self.llm(
            inputs_embeds=self.embed(features, tokens), logits_to_keep=kept, use_cache=False
        ).logits
        predicted = logits[:, -kept:-1][labels[:, 1:] != IGNORED]
        return {"loss": nn.functional.cross_entropy(predicted.float(), labels[labels != IGNORED])}

    def state_dict(self, *_: Any, **__: Any) -> dict[str, Tensor]:  # type: ignore[override]
        """The trained weights only, which is then all that a checkpoint holds."""
        return {name: weight.detach() for name, weight in self.named_parameters() if weight.requires_grad}

    def load_state_dict(self, state: Mapping[str, Any], *_: Any, **__: Any) -> Any:  # type: ignore[override]
        """An earlier stage's checkpoint may lack LoRA, which then starts afresh."""
        trained = self.state_dict()
        absent = [name for name in trained.keys() - state.keys() if "lora_" not in name]
        if odd := absent + [
            name for name in state if name not in trained or trained[name].shape != state[name].shape
        ]:
            raise CcfqaError(f"The checkpoint does not fit this model: see {odd[0]}.")
        result = super().load_state_dict(state, strict=False)
        result.missing_keys.clear()
        return result

    def counts(self) -> dict[str, int]:
        counts = dict.fromkeys(("encoder", "adapter", "llm", "lora"), 0)
        for name, weight in self.named_parameters():
            counts["lora" if "lora_" in name else name.partition(".")[0]] += weight.numel()
        return counts


def _with_window(encoder: Any, seconds: int) -> Any:
    frames = encoder.config.max_source_positions = seconds * FRAMES_A_SECOND
    encoder.embed_positions = nn.Embedding.from_pretrained(encoder.embed_positions.weight[:frames])
    return encoder


def _add_lora(llm: Any, architecture: Architecture) -> None:
    present = {name.rpartition(".")[2] for name, _ in llm.named_modules()}
    if not (targets := [name for name in PROJECTIONS if name in present]):
        raise CcfqaError(
            f"{architecture.llm} has none of the projections that LoRA goes on ({', '.join(PROJECTIONS)})."
        )
    config = LoraConfig(
        r=architecture.lora_rank,
        lora_alpha=architecture.lora_alpha,
        lora_dropout=architecture.lora_dropout,
        target_modules=targets,
    )
    inject_adapter_in_model(config, llm)
    # In 16 bits, a small update would be rounded away.
    for weight in llm.parameters():
        if weight.requires_grad:
            weight.data = weight.data.float()
