"""A feature pyramid as one table of rows, so that one call can read from every level and image.

Shapes: B images, C channels, L levels, R boxes.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import torch
from torch import Tensor

from mmdet_darcnn.ops.rows import sum_rows


class Pyramid:
    """Holds (B, C, H, W) `maps`. A position counts along rows, level after level, within one image."""

    def __init__(self, maps: Sequence[Tensor], strides: Sequence[int]) -> None:
        if len(maps) != len(strides):
            raise ValueError(f"{len(maps)} feature maps for the strides {list(strides)}")
        self.maps = tuple(maps)
        self.strides = tuple(strides)
        self.sizes = tuple((level.shape[2], level.shape[3]) for level in maps)
        *firsts, self.positions = accumulate((height * width for height, width in self.sizes), initial=0)
        layout = [[stride, w, h, first] for stride, (h, w), first in zip(strides, self.sizes, firsts, strict=True)]
        self.layout = torch.tensor(layout, dtype=torch.int32).to(maps[0].device, non_blocking=True)

    @cached_property
    def table(self) -> Tensor:
        """(B * positions, C)."""
        return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in self.maps], 1).flatten(0, 1)

    def patches(self, positions: Tensor, levels: Tensor) -> Tensor:
        """The zero-padded 3x3 neighbourhoods of (B, K) positions on their `levels`: (B, K, 9 * C)."""
        _, width, height, first = self.layout[levels][..., None, None].unbind(2)
        local = positions[..., None, None] - first
        steps = torch.arange(-1, 2, device=positions.device)
        x, y = local % width + steps, local // width + steps[:, None]
        inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        image = torch.arange(len(positions), device=positions.device).view(-1, 1, 1, 1)
        rows = (image * self.positions + first + y * width + x) * inside
        return sum_rows(self.table, rows.view(-1, 1), inside.view(-1, 1)).view(*positions.shape, -1)

    def roi_align(self, boxes: Tensor, images: Tensor, levels: Tensor, size: int, samples: int) -> Tensor:
        """torchvision's aligned RoIAlign of (R, 4) boxes, each from its image and level: (R, size, size, C).

        A bin is the mean of `samples` squared bilinear reads, hence a weighted sum of table rows.
        """
        stride, width, height, first = self.layout[levels].unbind(-1)
        boxes = boxes.float() / stride[:, None] - 0.5
        x, x_weight = _taps(boxes[:, 0], boxes[:, 2], width, size, samples)
        y, y_weight = _taps(boxes[:, 1], boxes[:, 3], height, size, samples)
        starts = (images.int() * self.positions + first)[:, None, None] + y * width[:, None, None]
        rows = starts[:, :, None, :, None] + x[:, None, :, None, :]  # (R, size, size, taps, taps)
        weights = y_weight[:, :, None, :, None] * x_weight[:, None, :, None, :]
        taps = (2 * samples) ** 2
        pooled = sum_rows(self.table, rows.view(-1, taps), weights.view(-1, taps))
        return pooled.view(-1, size, size, self.table.shape[1])


def _taps(start: Tensor, end: Tensor, length: Tensor, size: int, samples: int) -> tuple[Tensor, Tensor]:
    """Along one axis, the cells that each bin reads and their weights: (R, size, 2 * samples) each."""
    count = size * samples
    fractions = (torch.arange(count, device=start.device) + 0.5) / count
    at = (start[:, None] + fractions * (end - start)[:, None]).nan_to_num(-2)
    last = length[:, None] - 1
    inside = (at >= -1) & (at <= last + 1)
    at = torch.minimum(at.clamp(min=0), last)
    low = at.int()
    cells = torch.stack([low, torch.minimum(low + 1, last)], -1)
    weights = torch.stack([1 - (at - low), at - low], -1) * (inside / samples)[..., None]
    return cells.view(-1, size, 2 * samples), weights.view(-1, size, 2 * samples)
