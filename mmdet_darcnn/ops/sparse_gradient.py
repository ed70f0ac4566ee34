"""The gradient of a 3x3 convolution whose output has a loss at only a few positions.

Shapes: P such positions, C input and K output channels.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class _Conv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, conv: nn.Conv2d) -> Tensor:
        ctx.save_for_backward(x, weight)
        return conv(x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        x, weight = ctx.saved_tensors
        grad = grad.permute(0, 2, 3, 1)
        image, row, column = grad.abs().amax(-1).nonzero().unbind(1)
        grads = grad[image, row, column].float()  # (P, K)
        steps = torch.arange(3, device=x.device)
        around = image[:, None, None], row[:, None, None] + steps[:, None], column[:, None, None] + steps
        padded = F.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1))
        filters = weight.permute(0, 2, 3, 1)  # (K, 3, 3, C)
        grad_filters = torch.tensordot(grads.T.to(x.dtype), padded[around], 1)
        grad_patches = torch.tensordot(grads.to(x.dtype), filters.to(x.dtype), 1)
        grad_x = padded.zero_().index_put_(around, grad_patches, accumulate=True)[:, 1:-1, 1:-1]
        return grad_x.permute(0, 3, 1, 2), grad_filters.permute(0, 3, 1, 2), grads.sum(0), None


def with_sparse_gradient(conv: nn.Conv2d, x: Tensor) -> Tensor:
    """`conv(x)`, for a 3x3 `conv` with a bias, stride 1 and padding 1."""
    return _Conv.apply(x, conv.weight, conv.bias, conv)
