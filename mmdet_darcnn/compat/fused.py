"""torch's fused CPU optimizers copy each channels-last gradient, which takes four times as long as their step."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor


@contextmanager
def in_memory_order(parameters: Sequence[Tensor], state: Mapping[Tensor, dict]) -> Iterator[None]:
    """Show channels-last parameters, gradients and state as contiguous. An element-wise step cannot tell."""
    chosen = [
        each
        for each in parameters
        if each.is_cpu and each.is_contiguous(memory_format=torch.channels_last) and not each.is_contiguous()
    ]

    def permute(*order: int) -> None:
        for parameter in chosen:
            for tensor in (parameter, parameter.grad, *state.get(parameter, {}).values()):
                if tensor is not None and tensor.dim() == 4:
                    tensor.data = tensor.data.permute(order)

    permute(0, 2, 3, 1)
    try:
        yield
    finally:
        permute(0, 3, 1, 2)
