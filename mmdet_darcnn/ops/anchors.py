"""Anchors of a feature pyramid, in mmdet's order: level, row, column, shape.

Shapes: L levels, A anchor shapes at a position, N anchors over all levels.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

import torch
from torch import Tensor


@dataclass(frozen=True)
class AnchorGrid:
    boxes: Tensor  # (N, 4)
    origins: Tensor  # (N, 2) the position that each anchor is centred on
    levels: Tensor  # (N,)
    counts: tuple[int, ...]  # anchors in each level
    shapes: Tensor  # (L, A, 4) the anchors centred on (0, 0)
    layout: Tensor  # (L, 4) each level's stride, columns, rows and first anchor
    longest_side: float  # of any anchor, in strides of its level

    def inside(self, sizes: Tensor) -> Tensor:
        """(B, N): the anchor is centred on the image itself, of (B, 2) width and height, not on padding."""
        return (self.origins[:, 0] < sizes[:, :1]) & (self.origins[:, 1] < sizes[:, 1:])


@lru_cache(maxsize=32)
def anchor_grid(
    feature_sizes: tuple[tuple[int, int], ...],
    strides: tuple[int, ...],
    scale: float,
    ratios: tuple[float, ...],
    device: torch.device,
) -> AnchorGrid:
    """Anchors of side `scale` strides and heights `ratios` times their widths, for (height, width) levels."""
    tall = torch.tensor(ratios).sqrt()
    halves = torch.stack([torch.stack([1 / tall, tall], -1) * stride * scale / 2 for stride in strides])
    shapes = torch.cat([-halves, halves], -1).to(device, non_blocking=True)
    counts = tuple(height * width * len(ratios) for height, width in feature_sizes)
    origins, layout = [], []
    for (height, width), stride, first in zip(feature_sizes, strides, accumulate(counts, initial=0), strict=False):
        y, x = torch.meshgrid(torch.arange(height, device=device), torch.arange(width, device=device), indexing="ij")
        origins.append((torch.stack([x, y], -1).view(-1, 1, 2) * float(stride)).expand(-1, len(ratios), 2))
        layout.append([stride, width, height, first])
    return AnchorGrid(
        boxes=torch.cat([(at.repeat(1, 1, 2) + shape).view(-1, 4) for at, shape in zip(origins, shapes, strict=True)]),
        origins=torch.cat(origins).view(-1, 2),
        levels=torch.cat([torch.full((count,), level, device=device) for level, count in enumerate(counts)]),
        counts=counts,
        shapes=shapes,
        layout=torch.tensor(layout).to(device, non_blocking=True),
        longest_side=scale * max(max(ratios), 1 / min(ratios)) ** 0.5,
    )
