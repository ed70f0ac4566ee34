"""A convolution that absorbs a frozen BatchNorm and picks the fastest kernel for its device."""

from typing import Any

import torch
import torch.nn.functional as F
from mmdet.registry import MODELS
from torch import Tensor, nn

from mmdet_darcnn.ops import patch_conv, winograd

# Below these, moving the data costs more than our kernels save.
MIN_CHANNELS = 64
WINOGRAD_POSITIONS = 768
X86_SIMD = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
# On AMD, torch's matrix products (MKL) do not use AVX-512, and so run at half the rate of its convolutions (oneDNN).
AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


@MODELS.register_module()
class FoldedConv2d(nn.Conv2d):
    """`nn.Conv2d` with the same weights and results, for any `conv_cfg`. Computes in its input's type."""

    padding: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The layout of the activations saves a copy of the weights in each pass, and of each gradient.
        self.weight.data = self.weight.data.contiguous(memory_format=torch.channels_last)
        self._prepared: tuple[tuple, Tensor, Tensor | None] | None = None

    def train(self, mode: bool = True) -> FoldedConv2d:
        # Fused optimizers and writes to `.data` change weights without a trace, but a change of mode follows.
        self._prepared = None
        return super().train(mode)

    def forward(self, x: Tensor, norm: nn.Module | None = None) -> Tensor:
        """`norm(conv(x))`."""
        if norm is not None and (norm.training or type(norm) is not nn.BatchNorm2d):
            return norm(self.forward(x))
        device = x.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return self._conv_forward(x, *self._folded(norm, dtype))
        kernel = self._kernel(x, dtype) if X86_SIMD and device == "cpu" else "direct"
        if self.training or torch.is_grad_enabled():
            if norm is not None and x.numel() < self.weight[0].numel() * self.in_channels:
                return norm(self.forward(x))  # with few positions, the output is cheaper to scale than the weights
            weight, bias = self._folded(norm, dtype)
            if kernel == "winograd":
                return winograd.conv3x3(x, weight, bias)
            if kernel == "patches":
                return patch_conv.conv2d(x.to(dtype), weight, bias, self.stride, self.padding)
        else:
            weight, bias = self._prepare(norm, kernel, dtype)
            if kernel == "winograd":
                return winograd.convolve(x, weight, bias)
        if kernel == "matrix":
            rows = x[:, :, :: self.stride[0], :: self.stride[1]].permute(0, 2, 3, 1).contiguous()
            return F.linear(rows, weight.flatten(1), bias).permute(0, 3, 1, 2)
        return self._conv_forward(x, weight, bias)

    def _kernel(self, x: Tensor, dtype: torch.dtype) -> str:
        if self.groups != 1 or self.padding_mode != "zeros" or self.dilation != (1, 1) or isinstance(self.padding, str):
            return "direct"
        if dtype != torch.float32:  # oneDNN is near the peak in bf16, unless positions are fewer than channels
            return "patches" if x.numel() < self.in_channels**2 else "direct"
        plain = self.kernel_size == (3, 3) and self.stride == self.padding == (1, 1)
        tiled = plain and x.numel() >= WINOGRAD_POSITIONS * self.in_channels
        if AVX512:
            return "winograd" if tiled and self.in_channels >= 2 * MIN_CHANNELS else "direct"
        if self.kernel_size == (1, 1) and self.padding == (0, 0):
            return "matrix"  # with AVX2, oneDNN's channels-last weight gradient is far slower than a matrix product
        if self.in_channels < MIN_CHANNELS:
            return "direct"
        return "winograd" if tiled else "patches"

    def _folded(self, norm: Any, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        if norm is None:
            return self.weight.to(dtype), None if self.bias is None else self.bias.to(dtype)
        scale = norm.weight * (norm.running_var + norm.eps).rsqrt()
        centre = norm.running_mean if self.bias is None else norm.running_mean - self.bias
        return (self.weight * scale.view(-1, 1, 1, 1)).to(dtype), (norm.bias - centre * scale).to(dtype)

    def _prepare(self, norm: nn.Module | None, kernel: str, dtype: torch.dtype) -> tuple[Tensor, Tensor | None]:
        """The weights as `kernel` wants them, kept until they change."""
        sources = [*self.parameters(), *([*norm.parameters(), *norm.buffers()] if norm is not None else [])]
        key = (kernel, dtype, *((t.data_ptr(), 0 if t.is_inference() else t._version) for t in sources))
        if self._prepared is None or self._prepared[0] != key:
            weight, bias = self._folded(norm, dtype)
            if kernel == "winograd":
                weight = winograd.transform_filters(weight)
            else:
                weight = weight.contiguous(memory_format=torch.channels_last)
            self._prepared = (key, weight, bias)
        return self._prepared[1:]


class ConvLinear(nn.Linear):
    """`nn.Linear` for (N, C) input, run as a 1x1 convolution where that is faster."""

    def forward(self, x: Tensor) -> Tensor:
        if AVX512 and x.is_cpu and x.dtype == torch.float32 and not torch.compiler.is_compiling() and len(x):
            image = x[None, :, None].permute(0, 3, 1, 2)
            return F.conv2d(image, self.weight[..., None, None], self.bias).permute(0, 2, 3, 1).flatten(0, 2)
        return super().forward(x)
