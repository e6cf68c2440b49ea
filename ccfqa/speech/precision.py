"""Matrix products in the precision that the hardware is fast at."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

GPU_BATCH = 128

Product = Callable[[Tensor], Tensor]


class Precision(NamedTuple):
    device: str
    dtype: torch.dtype
    attention: torch.dtype
    int8: bool = False

    @classmethod
    def best(cls) -> "Precision":
        if torch.cuda.is_available():
            return cls("cuda", torch.float16, torch.float16)
        cpu = torch.cpu.get_capabilities()
        attention = torch.bfloat16 if cpu.get("avx512_bf16") else torch.float32
        # Without VNNI, oneDNN's 8-bit products overflow.
        return cls("cpu", torch.float32, attention, int8=bool(cpu.get("avx512_vnni") or cpu.get("avx_vnni")))

    def batch(self) -> int:
        """One clip already fills a CPU's cores. On a GPU, a gigabyte holds the longest at large-v3's size."""
        if self.device != "cuda":
            return 1
        free, _ = torch.cuda.mem_get_info()
        return max(1, min(GPU_BATCH, free >> 30))

    def place(self, tensor: Tensor) -> Tensor:
        return tensor.to(self.device, self.dtype)

    def product(self, *layers: torch.nn.Linear | torch.nn.Embedding) -> Product:
        """Several layers that read the same input become one product."""
        weight = self.place(torch.cat([layer.weight for layer in layers]))
        bias = self.place(torch.cat([_bias(layer) for layer in layers]))
        return _in_8_bits(weight, bias) if self.int8 else lambda x: functional.linear(x, weight, bias)


def _bias(layer: torch.nn.Linear | torch.nn.Embedding) -> Tensor:
    bias = getattr(layer, "bias", None)
    return layer.weight.new_zeros(len(layer.weight)) if bias is None else bias


def _in_8_bits(weight: Tensor, bias: Tensor) -> Product:
    """Each row of the input has its own scale, so no row's result depends on another's."""
    scales = weight.abs().amax(1).clamp(min=1e-9) / 127
    packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round_().to(torch.int8), None)
    zeros = torch.zeros(len(scales), dtype=torch.long)
    middle = torch.tensor(128.5)

    def product(x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        scale = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-9) / 127
        # Unsigned: oneDNN has no fast kernel for a signed input.
        small = torch.addcmul(middle, rows, 1 / scale).to(torch.uint8)
        y = torch.ops.onednn.qlinear_pointwise(
            small, 1.0, 128, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(bias, y, scale, out=y).view(*x.shape[:-1], -1)

    return product
