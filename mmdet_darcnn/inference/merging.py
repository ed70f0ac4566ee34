"""One list of people from several looks at one image."""

from collections.abc import Sequence

import numpy as np
import torch

from mmdet_darcnn.ops.boxes import iou
from mmdet_darcnn.ops.nms import joint_nms
from mmdet_darcnn.structures.detections import Detections

BODY_IOU = 0.5


def merge(looks: Sequence[Detections], size: tuple[int, int]) -> Detections:
    """The boxes of all `looks` must be in the pixels of the image of this `size`.

    Within one look, the model's own suppression has had the last word.
    """
    columns = zip(*((look.bodies, look.scores, look.heads, look.head_scores) for look in looks), strict=True)
    bodies, scores, heads, head_scores = (np.concatenate(column) for column in columns)
    merged = Detections(bodies, scores, heads, head_scores, size)
    origins = torch.arange(len(looks)).repeat_interleave(torch.tensor([len(look) for look in looks]))
    covered = np.concatenate([_covered(look) for look in looks])
    # An absent part becomes an empty box, which overlaps nothing. So does a body that would pass for its neighbour's.
    boxes = np.nan_to_num(bodies) * ~covered[:, None], np.nan_to_num(heads)
    kept = joint_nms(*boxes, merged.ranking, merged.ranking, body_iou=BODY_IOU, origins=origins)
    return merged.select(kept.numpy())


def _covered(look: Detections) -> np.ndarray:
    """(N,): the people whom only their head tells from a better-scored one."""
    bodies = torch.from_numpy(np.nan_to_num(look.bodies))
    behind = (iou(bodies[:, None], bodies) > BODY_IOU).numpy() & (look.scores[:, None] < look.scores)
    return behind.any(1) & ~np.isnan(look.head_scores)
