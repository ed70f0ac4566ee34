"""How well the RPN's anchors can cover a box, without building them."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from mmdet_darcnn.evaluation.overlaps import areas, intersections

STRIDES = (4, 8, 16, 32, 64)
RATIOS = (0.5, 1, 2)
POSITIVE_IOU = 0.7
FORCED_IOU = 0.3  # from here, a box's best anchor is made positive


@dataclass(frozen=True)
class AnchorSettings:
    """The defaults are those of the paper's config."""

    short_side: float = 800
    long_side: float = 1400
    body_scale: float = 8
    head_scale: float = 4

    def zoom(self, sizes: np.ndarray) -> np.ndarray:
        """(N, 1) the factor by which training resizes images of these (N, 2) sizes."""
        return np.minimum(self.short_side / sizes.min(axis=1), self.long_side / sizes.max(axis=1))[:, None]


def best_anchor_ious(boxes: np.ndarray, sizes: np.ndarray, scale: float) -> np.ndarray:
    """(N,) each box's highest IoU with any anchor of its image, whose sizes are (N, 2)."""
    centres, box_areas = (boxes[:, :2] + boxes[:, 2:]) / 2, areas(boxes)
    best = np.zeros(len(boxes))
    for stride, ratio in product(STRIDES, RATIOS):
        # Overlap along each axis only falls with distance, so of one shape the nearest anchor is the best.
        nearest = np.clip(np.round(centres / stride), 0, np.ceil(sizes / stride) - 1) * stride
        half = stride * scale / 2 * np.sqrt([1 / ratio, ratio])
        shared = intersections(boxes, np.hstack([nearest - half, nearest + half]))
        best = np.maximum(best, shared / (box_areas + (stride * scale) ** 2 - shared))
    return best
