"""Drawing a fixed number of training examples with no host sync."""

import torch
from torch import Tensor


def sample(positive: Tensor, negative: Tensor, count: int, positive_fraction: float) -> tuple[Tensor, Tensor]:
    """Per row of the (B, N) masks, up to `count * positive_fraction` random positives, then random negatives.

    Gives (B, min(count, N)) indices and a mask of those that are real picks, for rows with too few of either.
    """
    size = positive.shape[1]
    luck = torch.rand(positive.shape, device=positive.device)
    top, chosen = torch.where(positive, luck, -1).topk(min(int(count * positive_fraction), size), sorted=False)
    priority = torch.where(negative, luck, -1)
    priority.scatter_(1, chosen, torch.where(top >= 0, 2, priority.gather(1, chosen)))
    top, index = priority.topk(min(count, size), sorted=False)
    return index, top >= 0
