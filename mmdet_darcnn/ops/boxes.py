"""Box geometry. Every function broadcasts over the leading dimensions; the last one is the box."""

import math

import torch
from torch import Tensor

# A pair is (..., 2, 4); these index its parts.
BODY, HEAD = 0, 1
PARTS = {"body": BODY, "head": HEAD}

EPS = 1e-6
MAX_LOG_GROWTH = math.log(1000 / 16)  # mmdet's bound; keeps exp() finite for an untrained model


def area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def has_area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] > boxes[..., :2]).all(-1)


def overlap_length(a: Tensor, b: Tensor, axis: int) -> Tensor:
    """Length shared along x (axis 0) or y (axis 1)."""
    end = torch.minimum(a[..., axis + 2], b[..., axis + 2])
    return (end - torch.maximum(a[..., axis], b[..., axis])).clamp(min=0)


def intersection(a: Tensor, b: Tensor) -> Tensor:
    return overlap_length(a, b, 0) * overlap_length(a, b, 1)


def iou_from_areas(shared: Tensor, a: Tensor, b: Tensor) -> Tensor:
    return shared / (a + b - shared).clamp(min=EPS)


def iou(a: Tensor, b: Tensor) -> Tensor:
    return iou_from_areas(intersection(a, b), area(a), area(b))


def ioa(a: Tensor, b: Tensor) -> Tensor:
    """The share of `a` that lies in `b`."""
    return intersection(a, b) / area(a).clamp(min=EPS)


def clip(boxes: Tensor, sizes: Tensor) -> Tensor:
    """Cut (B, ..., 4) boxes to their images' (B, 2) widths and heights."""
    limits = sizes.repeat(1, 2).view(-1, *[1] * (boxes.dim() - 2), 4)
    return torch.minimum(boxes.clamp(min=0), limits)


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def encode(boxes: Tensor, references: Tensor) -> Tensor:
    """Faster R-CNN's (dx, dy, dw, dh). Finite also for empty boxes, so that a mask can zero their loss."""
    centre, size = centre_and_size(boxes)
    origin, unit = centre_and_size(references)
    unit = unit.clamp(min=EPS)
    return torch.cat([(centre - origin) / unit, (size.clamp(min=EPS) / unit).log()], -1)


def decode(deltas: Tensor, references: Tensor) -> Tensor:
    """The inverse of `encode`."""
    origin, unit = centre_and_size(references)
    centre = origin + deltas[..., :2] * unit
    half = deltas[..., 2:].clamp(-MAX_LOG_GROWTH, MAX_LOG_GROWTH).exp() * unit / 2
    return torch.cat([centre - half, centre + half], -1)


def take(values: Tensor, index: Tensor) -> Tensor:
    """Per image, the rows of (B, N, ...) `values` that a (B, K) `index` names."""
    return values[torch.arange(len(values), device=values.device)[:, None], index]
