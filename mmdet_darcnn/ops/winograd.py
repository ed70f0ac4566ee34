"""3x3 convolution by Winograd's F(4x4, 3x3) (Lavin and Gray, 2016), for fp32 on x86 CPUs.

It needs a quarter of the multiplications. oneDNN has no such kernel for these CPUs, and its channels-last
weight gradient is several times slower than its forward pass. The tile transforms are sparse, so each is one
`embedding_bag`, which also does the gathering and the zero padding. Results agree with a direct convolution
to about 1e-4 of their standard deviation.

Shapes: T tiles, C input and K output channels. Tensors are channels-last.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

TILES_AT_ONCE = 256  # keeps a chunk's intermediates in cache while its matrix products stay efficient

_ONE_AXIS: dict[str, list[list[float]]] = {
    "input": [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    "filter": [
        [1 / 4, 0, 0],
        [-1 / 6, -1 / 6, -1 / 6],
        [-1 / 6, 1 / 6, -1 / 6],
        [1 / 24, 1 / 12, 1 / 6],
        [1 / 24, -1 / 12, 1 / 6],
        [0, 0, 1],
    ],
    "output": [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]],
}


@cache
def _matrix(name: str) -> Tensor:
    one_axis = torch.tensor(_ONE_AXIS[name], dtype=torch.float32)
    return torch.kron(one_axis, one_axis)


class _Bags(NamedTuple):
    """A sparse linear map on the rows of a table."""

    rows: Tensor
    offsets: Tensor
    weights: Tensor

    @classmethod
    def for_tiles(cls, tiles: Tensor, matrix: Tensor) -> _Bags:
        """Multiply each of the (T, n) `tiles` of row numbers, -1 for padding, by an (m, n) `matrix`."""
        outputs, inputs = matrix.nonzero().unbind(1)
        starts = torch.searchsorted(outputs.contiguous(), torch.arange(len(matrix)))
        rows = tiles[:, inputs]
        offsets = torch.arange(len(tiles))[:, None] * len(inputs) + starts
        weights = matrix[outputs, inputs] * (rows >= 0)
        return cls(rows.clamp(min=0).flatten().int(), offsets.flatten().int(), weights.flatten())

    def __call__(self, table: Tensor) -> Tensor:
        return F.embedding_bag(self.rows, table, self.offsets, mode="sum", per_sample_weights=self.weights)


@lru_cache(maxsize=48)
def _tiling(batch: int, height: int, width: int, gradient: bool) -> list[_Bags]:
    """Transforms of the input's 6x6 tiles or the output gradient's 4x4 ones, in chunks of whole tile rows."""
    halo = 0 if gradient else 1
    cells = torch.arange(batch * height * width, dtype=torch.int32).view(batch, height, width)
    cells = F.pad(cells, (halo, -width % 4 + halo, halo, -height % 4 + halo), value=-1)
    tiles = cells.unfold(1, 4 + 2 * halo, 4).unfold(2, 4 + 2 * halo, 4).flatten(3).flatten(0, 1)
    matrix = _matrix("output").T if gradient else _matrix("input")
    parts = min(len(tiles), max(1, round(tiles.shape[0] * tiles.shape[1] / TILES_AT_ONCE)))
    return [_Bags.for_tiles(chunk.flatten(0, 1), matrix) for chunk in tiles.tensor_split(parts)]


@lru_cache(maxsize=64)
def _untiling(tiles: int) -> _Bags:
    return _Bags.for_tiles(torch.arange(36 * tiles).view(36, tiles).T, _matrix("output"))


def _transformed(x: Tensor, *, gradient: bool = False) -> Iterator[Tensor]:
    """(36, T, C) for each chunk of tiles."""
    batch, channels, height, width = x.shape
    table = x.detach().permute(0, 2, 3, 1).contiguous().view(-1, channels)
    for bags in _tiling(batch, height, width, gradient):
        yield bags(table).view(-1, 36, channels).transpose(0, 1)


def transform_filters(weight: Tensor) -> Tensor:
    """(K, C, 3, 3) to (36, C, K)."""
    outputs, inputs = weight.shape[:2]
    return (_matrix("filter") @ weight.permute(2, 3, 1, 0).reshape(9, -1)).view(36, inputs, outputs)


def convolve(x: Tensor, filters: Tensor, bias: Tensor | None) -> Tensor:
    """Stride 1 and padding 1, with filters from `transform_filters`. Not differentiable."""
    batch, _, height, width = x.shape
    rows, columns, channels = -(-height // 4), -(-width // 4), filters.shape[2]
    output = x.new_empty(batch, rows * 4, columns * 4, channels)
    by_tile = output.view(-1, 4, columns, 4, channels).transpose(1, 2)
    start = 0
    for tiles in _transformed(x):
        products = torch.bmm(tiles, filters).view(-1, channels)
        result = _untiling(tiles.shape[1])(products).view(-1, columns, 4, 4, channels)
        torch.add(result, 0 if bias is None else bias, out=by_tile[start : start + len(result)])
        start += len(result)
    # Detached, since autograd forbids in-place changes to a view that a custom Function returns.
    return output[:, :height, :width].contiguous().permute(0, 3, 1, 2).detach()


class _Conv3x3(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        return convolve(x, transform_filters(weight), bias)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad = grad.contiguous(memory_format=torch.channels_last)
        grad_x = grad_weight = grad_bias = None
        if ctx.needs_input_grad[0]:
            grad_x = convolve(grad, transform_filters(weight.flip(2, 3).transpose(0, 1)), None)
        if ctx.needs_input_grad[1]:
            outputs, inputs = weight.shape[:2]
            total = x.new_zeros(36, outputs, inputs)
            for tiles, grads in zip(_transformed(x), _transformed(grad, gradient=True), strict=True):
                total.baddbmm_(grads.transpose(1, 2), tiles)
            grad_weight = (_matrix("filter").T @ total.view(36, -1)).view(3, 3, outputs, inputs).permute(2, 3, 0, 1)
        if ctx.needs_input_grad[2]:
            grad_bias = grad.permute(0, 2, 3, 1).flatten(0, 2).sum(0)
        return grad_x, grad_weight, grad_bias


def conv3x3(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`F.conv2d(x, weight, bias, padding=1)`, with gradients."""
    return _Conv3x3.apply(x, weight, bias)
