"""A convolution whose weight gradient is one matrix product, for x86 CPUs.

In fp32 with AVX2, oneDNN's channels-last weight gradient takes up to nine times as long as its forward pass.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


class _Conv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, stride: tuple, padding: tuple) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.geometry = stride, padding
        return F.conv2d(x, weight, bias, stride, padding)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), (stride, padding) = ctx.saved_tensors, ctx.geometry
        outputs, inputs, height, width = weight.shape
        rows = grad.permute(0, 2, 3, 1).reshape(-1, outputs)
        grad_x = grad_weight = None
        if ctx.needs_input_grad[0]:
            geometry = (stride, padding, (1, 1), False, (0, 0), 1)
            grad_x = torch.ops.aten.convolution_backward(grad, x, weight, None, *geometry, (True, False, False))[0]
        if ctx.needs_input_grad[1]:
            padded = F.pad(x.permute(0, 2, 3, 1), (0, 0, padding[1], padding[1], padding[0], padding[0]))
            patches = padded.unfold(1, height, stride[0]).unfold(2, width, stride[1]).permute(0, 1, 2, 4, 5, 3)
            product = rows.T @ patches.reshape(len(rows), -1)
            grad_weight = product.view(outputs, height, width, inputs).permute(0, 3, 1, 2)
        return grad_x, grad_weight, rows.sum(0) if ctx.needs_input_grad[2] else None, None, None


def conv2d(x: Tensor, weight: Tensor, bias: Tensor | None, stride: tuple, padding: tuple) -> Tensor:
    return _Conv.apply(x, weight, bias, stride, padding)
