"""Which target each box belongs to, for padded batches, in bounded memory and with no host sync.

Shapes: B images, N boxes or anchors, G targets (at least one, which may be padding), g targets of a chunk.
"""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from mmdet_darcnn.ops.anchors import AnchorGrid
from mmdet_darcnn.ops.boxes import area, centre_and_size, iou, iou_from_areas, overlap_length

# An owner is a target's index, or one of these.
BACKGROUND, UNDECIDED = -1, -2


def chunks(count: int, cost: int, device: torch.device) -> Iterator[slice]:
    """Slices of `count` items of `cost` elements each: cache-sized on a CPU, few launches on a GPU."""
    step = max(1, (2**18 if device.type == "cpu" else 2**25) // max(cost, 1))
    return (slice(start, start + step) for start in range(0, count, step))


def best_match(
    boxes: Tensor,
    targets: Tensor,
    valid: Tensor,
    *,
    overlap: Callable[[Tensor, Tensor], Tensor] = iou,
    groups: tuple[Tensor, Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """Each box's greatest overlap with a valid target, and that target's index: two (B, N) tensors.

    With `groups`, (B, N) and (B, G), a box sees only the targets of its own group.
    """
    targets = coordinate_major(targets * valid[..., None])[:, None]  # an empty box overlaps nothing
    found = []
    for rows in chunks(boxes.shape[1], valid.numel(), boxes.device):
        overlaps = overlap(boxes[:, rows, None], targets)  # (B, n, G)
        if groups is not None:
            overlaps *= groups[0][:, rows, None] == groups[1][:, None]
        found.append(overlaps.max(-1))
    return torch.cat([best for best, _ in found], 1), torch.cat([index for _, index in found], 1)


def coordinate_major(boxes: Tensor) -> Tensor:
    """The same boxes with each coordinate contiguous in memory, which lets a CPU vectorise over them."""
    return boxes.movedim(-1, 0).contiguous().movedim(0, -1)


def match_boxes(
    boxes: Tensor, targets: Tensor, *, positive_iou: float, negative_iou: float, forced_iou: float | None
) -> tuple[Tensor, Tensor]:
    """mmdet's `MaxIoUAssigner` rule for any (N, 4) boxes of one image: their owners and best IoUs.

    Each target's best boxes are its own from `forced_iou` up, whatever else they overlap.
    """
    boxes = coordinate_major(boxes)
    best = boxes.new_zeros(len(boxes))
    owner = torch.zeros_like(best, dtype=torch.long)
    forced = torch.full_like(owner, BACKGROUND)
    for rows in chunks(len(targets), len(boxes), boxes.device):
        overlaps = iou(targets[rows, None], boxes)  # (g, N)
        value, index = overlaps.max(0) if len(overlaps) > 1 else (overlaps[0], 0)
        owner = torch.where(value > best, index + rows.start, owner)
        best = torch.maximum(best, value)
        if forced_iou is not None:
            number = torch.arange(rows.start, rows.start + len(overlaps), device=boxes.device)[:, None]
            forced = torch.maximum(forced, torch.where(_is_best(overlaps, forced_iou), number, -1).amax(0))
    return _decide(best, owner, forced, positive_iou, negative_iou), best


def match_anchors(
    grid: AnchorGrid,
    targets: Tensor,
    valid: Tensor,
    inside: Tensor,
    *,
    positive_iou: float,
    negative_iou: float,
    forced_iou: float,
) -> Tensor:
    """The (B, N) owners that `match_boxes` would give the anchors that are `inside`; others are undecided.

    An IoU below every threshold decides nothing, so each target visits only the anchors near it in place and
    size: a few thousand, however large the image.
    """
    floor = min(negative_iou, forced_iou)
    if floor <= 0:
        raise ValueError("the negative and the forced IoU must be above 0")
    # An IoU of t needs areas within a factor 1/t, and anchor area grows fourfold with each level ...
    levels = min(len(grid.counts), math.floor(math.log2(1 / floor)) + 1)
    # ... and centres within (1/t - 1)/2 anchor sides of each other.
    reach = math.ceil(grid.longest_side * (1 / floor - 1) / 2 + 0.5)
    count = valid.shape[1]
    # A non-negative float's bits sort as it does, so one integer maximum finds the best IoU and its target.
    keys = torch.zeros_like(inside, dtype=torch.long)
    forced = torch.full_like(keys, BACKGROUND)
    cost = len(valid) * levels * grid.shapes.shape[1] * (2 * reach + 1) ** 2
    for rows in chunks(count, cost, targets.device):
        anchor, overlaps = _nearby_overlaps(grid, targets[:, rows], levels, reach)  # (B, g, K)
        flat = anchor.flatten(1)
        overlaps *= inside.gather(1, flat).view_as(anchor) & valid[:, rows, None]
        number = torch.arange(rows.start, rows.start + anchor.shape[1], device=targets.device)[:, None]
        key = (overlaps.view(torch.int32).long() << 32) + (count - 1 - number)
        keys.scatter_reduce_(1, flat, key.flatten(1), "amax")
        forced.scatter_reduce_(1, flat, torch.where(_is_best(overlaps, forced_iou), number, -1).flatten(1), "amax")
    best = (keys >> 32).int().view(torch.float32)
    owner = _decide(best, count - 1 - (keys & 0xFFFFFFFF), forced, positive_iou, negative_iou)
    return owner.masked_fill(~inside, UNDECIDED)


def _nearby_overlaps(grid: AnchorGrid, targets: Tensor, levels: int, reach: int) -> tuple[Tensor, Tensor]:
    """Index and IoU of the anchors within `reach` positions of each target, on its closest `levels`."""
    misfit = (area(targets).clamp(min=1)[..., None] / area(grid.shapes[:, 0])).log().abs()
    level = misfit.topk(levels, largest=False).indices  # (B, g, l)
    stride, columns, rows, first = grid.layout[level, :, None].unbind(-2)  # each (B, g, l, 1)
    steps = torch.arange(-reach, reach + 1, device=targets.device)
    centre = centre_and_size(targets)[0][:, :, None, None]
    # Past the border the window repeats the last position, which a maximum does not mind.
    x = torch.minimum(((centre[..., 0] / stride).round().long() + steps).clamp(min=0), columns - 1)
    y = torch.minimum(((centre[..., 1] / stride).round().long() + steps).clamp(min=0), rows - 1)
    # Width depends on the column alone and height on the row alone: (B, g, l, A, steps) each.
    boxes = (torch.stack([x, y, x, y], -1) * stride[..., None])[:, :, :, None] + grid.shapes[level][..., None, :]
    targets = targets[:, :, None, None, None]
    size = centre_and_size(boxes)[1]
    overlaps = iou_from_areas(
        overlap_length(targets, boxes, 1)[..., None] * overlap_length(targets, boxes, 0)[..., None, :],
        area(targets)[..., None],
        size[..., 1, None] * size[..., None, :, 0],
    )
    shapes = grid.shapes.shape[1]
    row_start = (first + y * columns * shapes)[:, :, :, None] + torch.arange(shapes, device=x.device)[:, None]
    anchor = row_start[..., None] + (x * shapes)[:, :, :, None, None]
    return anchor.flatten(2), overlaps.flatten(2)


def _is_best(overlaps: Tensor, at_least: float) -> Tensor:
    return overlaps >= overlaps.amax(-1, keepdim=True).clamp(min=at_least)


def _decide(best: Tensor, owner: Tensor, forced: Tensor, positive_iou: float, negative_iou: float) -> Tensor:
    owner = torch.where(best >= positive_iou, owner, torch.where(best < negative_iou, BACKGROUND, UNDECIDED))
    return torch.where(forced >= 0, forced, owner)
