"""An optimizer step that a non-finite gradient cannot pass."""

from typing import Any

import torch
from mmdet.registry import OPTIM_WRAPPERS
from mmengine.optim import OptimWrapper
from torch import Tensor
from torch.nn.utils import clip_grads_with_norm_, get_total_norm

from mmdet_darcnn.compat.fused import in_memory_order


@OPTIM_WRAPPERS.register_module()
class GuardedOptimWrapper(OptimWrapper):
    """Skips a step whose gradient norm is not finite, and clips to `clip_grad["max_norm"]` if given.

    Gradients are already averaged over processes, so all of them skip together. A fused optimizer makes the
    decision on the device, with no host sync.
    """

    def __init__(
        self, optimizer: torch.optim.Optimizer, accumulative_counts: int = 1, clip_grad: dict | None = None
    ) -> None:
        super().__init__(optimizer, accumulative_counts)
        settings = dict(clip_grad or {})
        self.max_norm, self.norm_type = settings.pop("max_norm", None), settings.pop("norm_type", 2)
        if settings:
            raise ValueError(f"clip_grad takes only max_norm and norm_type, got {sorted(settings)}")
        self.grad_norm: Tensor | None = None  # of the latest step

    def step(self, **kwargs: Any) -> None:
        optimizer = self.optimizer
        parameters = [p for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
        self.grad_norm = get_total_norm([p.grad for p in parameters], self.norm_type)
        if self.max_norm is not None:
            clip_grads_with_norm_(parameters, self.max_norm, self.grad_norm)
        if optimizer.defaults.get("fused"):
            if optimizer.defaults.get("momentum") and not optimizer.state:
                # If fused SGD skips its first step, it leaves its momentum uninitialised.
                for parameter in parameters:
                    optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
            optimizer.found_inf = (~self.grad_norm.isfinite()).float()  # how torch's GradScaler asks for a skip
            with in_memory_order(parameters, optimizer.state):
                optimizer.step(**kwargs)
        elif self.grad_norm.isfinite():
            optimizer.step(**kwargs)
