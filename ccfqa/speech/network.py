"""`openai-whisper`'s network, run without encoding its padding.

Whisper always hears 30 seconds, and a question takes five. Cutting the window makes it loop and err,
because it leans on the padding in two ways. It keeps notes on the clip in a few frames there, always the
same ones: those are encoded with the speech. The rest hardly depends on the clip: it is encoded once, as
silence, and attended to in small groups.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
import whisper
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from whisper.model import ResidualAttentionBlock, Whisper

from ccfqa.speech.audio import RATE, Samples
from ccfqa.speech.precision import Precision

FRAMES_A_SECOND = 50
FULL_WINDOW = 30 * FRAMES_A_SECOND
NOTE_FRAMES = 48
GROUP = 10
SCORES_AT_ONCE = 2_000_000
# Not cuDNN's attention, which is compiled anew for each shape, and hardly two passes share one.
KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def window_for(samples: Samples) -> int:
    """In frames. It depends on the clip alone, and only clips of one window share a batch."""
    return min(FULL_WINDOW, GROUP * math.ceil(len(samples) * FRAMES_A_SECOND / RATE / GROUP + 1))


class Keys(NamedTuple):
    """What is attended to, as batch × head × frame × width."""

    keys: Tensor
    values: Tensor

    def then(self, padding: "Keys", window: int) -> "Keys":
        rest = (part[:, :, window // GROUP :].expand(len(self.keys), -1, -1, -1) for part in padding)
        return Keys(*(torch.cat(pair, dim=2) for pair in zip(self, rest, strict=True)))


class Memory(NamedTuple):
    """Encoded clips, as each of the decoder's layers sees them."""

    layers: list[Keys]
    weights: Tensor
    """The log of how many frames each key stands for."""


class Block:
    def __init__(self, block: ResidualAttentionBlock, precision: Precision) -> None:
        self._heads, self._precision = block.attn.n_head, precision
        self._norms = block.attn_ln, block.cross_attn_ln, block.mlp_ln
        for norm in filter(None, self._norms):
            norm.to(precision.device, precision.dtype)
        self._qkv = precision.product(block.attn.query, block.attn.key, block.attn.value)
        self._out, self._up, self._down = map(precision.product, (block.attn.out, block.mlp[0], block.mlp[2]))
        if cross := block.cross_attn:
            self._cross_kv = precision.product(cross.key, cross.value)
            self._cross_query, self._cross_out = map(precision.product, (cross.query, cross.out))

    def _split(self, x: Tensor, parts: int) -> Sequence[Tensor]:
        by_head = x.to(self._precision.attention).view(*x.shape[:2], parts, self._heads, -1)
        return by_head.permute(2, 0, 3, 1, 4).unbind()

    def _attend(self, queries: Tensor, to: Keys, weights: Tensor) -> Tensor:
        if queries.is_cuda:
            mixed = functional.scaled_dot_product_attention(queries, to.keys, to.values, weights)
        else:  # Over twice as fast as PyTorch's fused kernel, given a few heads at a time to stay in cache.
            heads = max(1, SCORES_AT_ONCE // (queries.shape[2] * to.keys.shape[2]))
            parts = zip(*(each.split(heads, dim=1) for each in (queries, *to)), strict=True)
            mixed = torch.cat([attention(q, k, weights) @ v for q, k, v in parts], dim=1)
        return (
            mixed.transpose(1, 2).to(self._precision.dtype, memory_format=torch.contiguous_format).flatten(2)
        )

    def project(self, x: Tensor) -> tuple[Tensor, Keys]:
        queries, keys, values = self._split(self._qkv(_normalise(self._norms[0], x)), 3)
        return queries, Keys(keys, values)

    def remember(self, audio: Tensor) -> Keys:
        return Keys(*self._split(self._cross_kv(audio), 2))

    def mix(self, x: Tensor, queries: Tensor, to: Keys, weights: Tensor) -> None:
        x += self._out(self._attend(queries, to, weights))

    def listen(self, x: Tensor, to: Keys, weights: Tensor) -> None:
        # Rows that share one clip are attended as one long row, to spare copies of its keys.
        rows = x.view(len(to.keys), -1, x.shape[-1])
        (queries,) = self._split(self._cross_query(_normalise(self._norms[1], rows)), 1)
        rows += self._cross_out(self._attend(queries, to, weights))

    def think(self, x: Tensor) -> None:
        x += self._down(functional.gelu(self._up(_normalise(self._norms[2], x))))


def attention(queries: Tensor, keys: Tensor, weights: Tensor) -> Tensor:
    return torch.matmul(queries * queries.shape[-1] ** -0.5, keys.mT).add_(weights).softmax(-1)


def _normalise(norm: torch.nn.LayerNorm, x: Tensor) -> Tensor:
    return functional.layer_norm(x, norm.normalized_shape, norm.weight, norm.bias)


class Network:
    def __init__(self, model: Whisper, precision: Precision) -> None:
        self.precision, self._mels = precision, model.dims.n_mels
        encoder, decoder = model.encoder, model.decoder
        self._encoder = [Block(block, precision) for block in encoder.blocks]
        self._decoder = [Block(block, precision) for block in decoder.blocks]
        self._logits = precision.product(decoder.token_embedding)
        self._conv1, self._conv2, self._encoder_norm, self._decoder_norm, self._embedding = (
            part.to(precision.device, precision.dtype)
            for part in (encoder.conv1, encoder.conv2, encoder.ln_post, decoder.ln, decoder.token_embedding)
        )
        self._audio_positions = precision.place(encoder.positional_embedding)
        self._text_positions = precision.place(decoder.positional_embedding)
        self._causal = decoder.mask.to(precision.device, precision.attention)
        self._learn_the_padding()

    @torch.inference_mode()
    @sdpa_kernel(KERNELS)
    def _learn_the_padding(self) -> None:
        everywhere = torch.arange(FULL_WINDOW, device=self.precision.device)
        x = self._embed([np.zeros(1, np.float32)], FULL_WINDOW, everywhere)
        evenly = torch.zeros_like(everywhere, dtype=self.precision.attention)[None, None, None]
        attended, layers = torch.zeros_like(everywhere, dtype=torch.float32), []
        for block in self._encoder:
            queries, keys = block.project(x)
            attended += (
                attention(queries[:, :, : 3 * FRAMES_A_SECOND], keys.keys, evenly).float().mean((0, 1, 2))
            )
            layers.append(keys)
            block.mix(x, queries, keys, evenly)
            block.think(x)
        layers += [block.remember(_normalise(self._encoder_norm, x)) for block in self._decoder]
        # The first seconds are encoded anyway.
        notes = attended.where(everywhere >= 4 * FRAMES_A_SECOND, 0).topk(NOTE_FRAMES).indices
        self._is_note = torch.isin(everywhere, notes)
        plain = (~self._is_note).float().view(-1, GROUP, 1)
        sizes = plain.sum(1).clamp(min=1e-4)
        self._group_weights = sizes[:, 0].log()
        self._padding = [
            Keys(*(((part.unflatten(2, (-1, GROUP)) * plain).sum(3) / sizes).to(part.dtype) for part in keys))
            for keys in layers
        ]
        self.silence = self.encode([np.zeros(1, np.float32)], 2 * FRAMES_A_SECOND)
        """For what the decoder expects of a text before it has heard anything."""

    def _embed(self, clips: Sequence[Samples], window: int, positions: Tensor) -> Tensor:
        length = window * RATE // FRAMES_A_SECOND
        # A little past the window, where this clip's padding can be read off.
        padded = np.stack([whisper.pad_or_trim(clip[:length], length + RATE // 5) for clip in clips])
        mel = [
            whisper.log_mel_spectrogram(each, self._mels)
            for each in torch.from_numpy(padded).to(positions.device)
        ]
        x = functional.gelu(self._conv2(functional.gelu(self._conv1(self.precision.place(torch.stack(mel))))))
        return (
            x.transpose(1, 2)[:, positions.clamp(max=window + 5)] + self._audio_positions[positions]
        ).contiguous()

    @torch.inference_mode()
    @sdpa_kernel(KERNELS)
    def encode(self, clips: Sequence[Samples], window: int) -> Memory:
        everywhere = torch.arange(FULL_WINDOW, device=self.precision.device)
        positions = everywhere[(everywhere < window) | self._is_note]
        weights = functional.pad(self._group_weights[window // GROUP :], (len(positions), 0))
        weights = weights.to(self.precision.attention)[None, None, None]
        x = self._embed(clips, window, positions)
        for block, padding in zip(self._encoder, self._padding, strict=False):
            queries, keys = block.project(x)
            block.mix(x, queries, keys.then(padding, window), weights)
            block.think(x)
        x = _normalise(self._encoder_norm, x)
        paddings = zip(self._decoder, self._padding[len(self._encoder) :], strict=True)
        return Memory([block.remember(x).then(padding, window) for block, padding in paddings], weights)

    @torch.inference_mode()
    @sdpa_kernel(KERNELS)
    def predict(
        self, memory: Memory, clips: Sequence[int], rows: Sequence[list[int]], starts: Sequence[int]
    ) -> Tensor:
        """The logits that follow each token from its row's start on, the rows one after another."""
        device, width = self.precision.device, max(map(len, rows))
        tokens = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=device)
        x = self._embedding(tokens) + self._text_positions[:width]
        index, held = torch.tensor(clips, device=device), len(memory.layers[0].keys)
        as_they_are = held == 1 or list(clips) == list(range(held))
        causal = self._causal[:width, :width].contiguous()
        for block, heard in zip(self._decoder, memory.layers, strict=True):
            block.mix(x, *block.project(x), causal)
            block.listen(x, heard if as_they_are else Keys(*(part[index] for part in heard)), memory.weights)
            block.think(x)
        wanted = [n * width + at for n, row in enumerate(rows) for at in range(starts[n], len(row))]
        return self._logits(_normalise(self._decoder_norm, x.flatten(0, 1)[wanted])).float()
