"""Masked sums of the two losses that both stages use."""

import torch.nn.functional as F
from torch import Tensor


def score_loss(logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, labels.float(), mask.float(), reduction="sum")


def box_losses(deltas: Tensor, wanted: Tensor, mask: Tensor, beta: float) -> Tensor:
    """(2,) smooth L1 sums for body and head, from (B, K, 2, 4) deltas and a (B, K, 2) mask."""
    errors = F.smooth_l1_loss(deltas, wanted, reduction="none", beta=beta).sum(-1)
    return (errors * mask).sum((0, 1))
